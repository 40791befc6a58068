import * as Plot from "@observablehq/plot";
import { download, h } from "./dom";

/**
 * A titled plot that can be saved as SVG. Label the marks directly: a legend would not be in the file.
 * A `stamp`, such as "Simulated readers", is drawn above the plot, so that it stays in the file too.
 */
export function figure(title: string, options: Plot.PlotOptions, stamp = ""): HTMLElement {
  const style = { fontSize: "12px", fontFamily: "system-ui, sans-serif" };
  const corner = { frameAnchor: "top-right", lineAnchor: "bottom", dy: -6, fill: "#8a5a00" } as const;
  const marks = [options.marks, stamp ? Plot.text([stamp], corner) : null];
  const plot = Plot.plot({ ariaLabel: title, style, ...options, marks, figure: false });
  plot.setAttribute("role", "img");
  // Plot names its groups of marks, which ARIA does not allow inside an image.
  for (const group of plot.querySelectorAll("g[aria-label]")) group.removeAttribute("aria-label");
  const save = () => {
    const text = new XMLSerializer().serializeToString(plot);
    download(new Blob([text], { type: "image/svg+xml" }), `${title}.svg`);
  };
  const button = h("button", { className: "quiet small icon icon-download", onclick: save }, "SVG");
  button.setAttribute("aria-label", `Save “${title}” as SVG`);
  return h("figure", { className: "plot" }, h("figcaption", {}, title, button), plot);
}
