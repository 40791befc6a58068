import type { SlideImage, View } from "./stage";

export function formatObjective(objective: number): string {
  return `${Number(objective.toFixed(objective < 10 ? 1 : 0))}×`;
}

/** The objective that a zoom equals: 10 divided by the microns in a CSS pixel. Without a scale there is none. */
export function formatZoom(image: SlideImage, scale: number): string {
  return image.mpp ? formatObjective((10 * scale) / image.mpp[0]) : `${Math.round(scale * 100)}%`;
}

/** A round length of at most `maxWidth` CSS pixels along the screen's horizontal. */
export function scaleBar(image: SlideImage, view: View, maxWidth: number): { width: number; text: string } {
  const turn = (view.rotation * Math.PI) / 180;
  const [alongX, alongY] = image.mpp ?? [1, 1];
  const perPixel = Math.hypot(alongX * Math.cos(turn), alongY * Math.sin(turn)) / view.scale;
  const most = maxWidth * perPixel;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = ([5, 2].find((step) => step * power <= most) ?? 1) * power;
  const text = !image.mpp ? `${length} px` : length >= 1000 ? `${length / 1000} mm` : `${length} µm`;
  return { width: length / perPixel, text };
}
