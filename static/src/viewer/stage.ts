import type { Geometry } from "geojson";
import OpenSeadragon from "openseadragon";
import { find, h } from "../lib/dom";
import { Signal } from "../lib/signal";
import { toast } from "../lib/toast";
import { linkSpeed } from "./link-speed";
import { partsOf } from "./paths";

/** What the server tells any viewer of a slide. */
export interface SlideImage {
  id: string;
  width: number;
  height: number;
  bounds: [number, number, number, number];
  mpp: [number, number] | null;
  dzi_url: string;
  stain: string;
  synthetic: boolean;
}

/** In full-resolution pixels of the slide, unless its name says "screen": CSS pixels of the stage. */
export interface Point {
  x: number;
  y: number;
}

export interface View extends Point {
  /** CSS pixels for each slide pixel. */
  scale: number;
  rotation: number;
  flipped: boolean;
}

/** Paints in slide coordinates. `pixel` is the size of one CSS pixel in them. */
export type Painter = (context: CanvasRenderingContext2D, pixel: number) => void;

const MAX_OBJECTIVE = 80;
const MIN_SCALE_LIMIT = 4;
const EXPLAIN_EVERY_MS = 10_000;
const INKING = ["fill", "stroke", "fillRect", "strokeRect", "fillText", "strokeText", "drawImage"] as const;

/** The tile server's own sentence. A proxy's error page is not one. */
async function refusalOf(url: string): Promise<string | undefined> {
  const response = await fetch(url).catch(() => null);
  return response?.headers.get("Content-Type")?.startsWith("text/plain") ? response.text() : undefined;
}

/** The slide on the screen: OpenSeadragon, with one transform for all that is drawn over it. */
export class Stage {
  readonly viewer: OpenSeadragon.Viewer;
  readonly moved = new Signal();
  readonly opened: Promise<void>;
  /** While a tool holds a drag, the drag does not pan. */
  dragIsTaken = false;
  /** In per cent. */
  light = { brightness: 100, contrast: 100 };
  /** What lies over the slide that a snapshot must own up to, by layer. */
  readonly captions = new Map<string, string>();

  constructor(
    readonly element: HTMLElement,
    readonly image: SlideImage,
  ) {
    this.viewer = OpenSeadragon({
      element,
      // The WebGL drawer shows a dark line where a level's size was rounded down.
      drawer: "canvas",
      showNavigationControl: false,
      showNavigator: true,
      navigatorPosition: "TOP_RIGHT",
      navigatorSizeRatio: 0.16,
      navigatorAutoFade: false,
      navigatorBackground: "#fff",
      navigatorDisplayRegionColor: "#047878",
      keyboardNavEnabled: false,
      animationTime: 0.3,
      immediateRender: true,
      // The default of one is slower than the server. Many more would also fetch coarser levels in vain.
      maxTilesPerFrame: 12,
      zoomPerScroll: 1.4,
      minZoomImageRatio: 0.3,
      maxZoomPixelRatio: Math.max(MIN_SCALE_LIMIT, (MAX_OBJECTIVE * (image.mpp?.[0] ?? 0)) / 10),
      visibilityRatio: 0.3,
      maxImageCacheCount: 1500,
      preserveImageSizeOnResize: true,
      // Without it, transparent tiles show a grid.
      subPixelRoundingForTransparency: { "*": OpenSeadragon.SUBPIXEL_ROUNDING_OCCURRENCES.ALWAYS },
      gestureSettingsMouse: { clickToZoom: false, dblClickToZoom: true, flickEnabled: false },
      gestureSettingsPen: { clickToZoom: false, flickEnabled: false },
      gestureSettingsTouch: { flickEnabled: false },
    });
    this.viewer.addHandler("canvas-drag", (event) => {
      event.preventDefaultAction = this.dragIsTaken;
    });
    for (const name of ["viewport-change", "after-resize", "flip"] as const) {
      this.viewer.addHandler(name, () => this.moved.emit());
    }
    this.opened = new Promise((resolve) => {
      this.viewer.addOnceHandler("open", () => {
        this.watchTiles(this.viewer.world.getItemAt(0));
        this.fit(true);
        resolve();
        this.moved.emit();
      });
    });
    this.viewer.addHandler("open-failed", () => this.explainFailure());
    this.viewer.open({ tileSource: image.dzi_url });
  }

  get screenSize(): Point {
    return this.viewer.viewport.getContainerSize();
  }

  /** Where the slide is now, or with `target`, where it is moving to. */
  view(target = false): View {
    const { viewport } = this.viewer;
    const centre = viewport.getCenter(!target).times(this.image.width);
    const scale = (viewport.getZoom(!target) * this.screenSize.x) / this.image.width;
    return {
      x: centre.x,
      y: centre.y,
      scale,
      rotation: viewport.getRotation(!target),
      flipped: viewport.getFlip(),
    };
  }

  show(view: Partial<View>, immediately = false): void {
    const { viewport } = this.viewer;
    const { x, y, scale, rotation, flipped } = { ...this.view(true), ...view };
    viewport.setFlip(flipped);
    if (view.rotation !== undefined) viewport.setRotation(rotation, immediately);
    const zoom = (scale * this.image.width) / this.screenSize.x;
    viewport.zoomTo(Math.min(viewport.getMaxZoom(), zoom), undefined, immediately);
    viewport.panTo(new OpenSeadragon.Point(x, y).divide(this.image.width), immediately);
  }

  /** Shows a box of the slide, by default all that was scanned. */
  fit(immediately = false, [left, top, width, height] = this.image.bounds): void {
    const turn = (this.view(true).rotation * Math.PI) / 180;
    const [cos, sin] = [Math.abs(Math.cos(turn)), Math.abs(Math.sin(turn))];
    const size = this.screenSize;
    const scale =
      0.96 * Math.min(size.x / (width * cos + height * sin), size.y / (width * sin + height * cos));
    this.show({ x: left + width / 2, y: top + height / 2, scale }, immediately);
  }

  /** Centres a shape, with its surroundings, at no more than about 20×. */
  goTo(geometry: Geometry): void {
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    for (const [x = 0, y = 0] of partsOf(geometry).flat()) {
      [left, top, right, bottom] = [
        Math.min(left, x),
        Math.min(top, y),
        Math.max(right, x),
        Math.max(bottom, y),
      ];
    }
    const least = 350 / (this.image.mpp?.[0] ?? 0.5);
    const [width, height] = [Math.max(least, 1.6 * (right - left)), Math.max(least, 1.6 * (bottom - top))];
    this.fit(false, [(left + right - width) / 2, (top + bottom - height) / 2, width, height]);
  }

  setLight(light: Stage["light"]): void {
    this.light = light;
    const isPlain = light.brightness === 100 && light.contrast === 100;
    const filter = isPlain ? "" : `brightness(${light.brightness}%) contrast(${light.contrast}%)`;
    find("canvas", this.viewer.canvas).style.filter = filter;
  }

  zoomBy(factor: number): void {
    this.viewer.viewport.zoomBy(factor).applyConstraints();
  }

  panBy(screenStep: Point, immediately = false): void {
    const { x, y } = this.view(true);
    const step = this.slideToScreen()
      .inverse()
      .transformPoint({ ...screenStep, w: 0 });
    this.show({ x: x + step.x, y: y + step.y }, immediately);
    this.viewer.viewport.applyConstraints(immediately);
  }

  slideToScreen(): DOMMatrix {
    const { x, y, scale, rotation, flipped } = this.view();
    return new DOMMatrix()
      .translate(this.screenSize.x / 2, this.screenSize.y / 2)
      .scale(flipped ? -1 : 1, 1)
      .rotate(rotation)
      .scale(scale)
      .translate(-x, -y);
  }

  pointAt(event: { clientX: number; clientY: number }): Point {
    const box = this.element.getBoundingClientRect();
    const screen = { x: event.clientX - box.left, y: event.clientY - box.top };
    const { x, y } = this.slideToScreen().inverse().transformPoint(screen);
    return { x, y };
  }

  /** Adds a canvas over the slide, and returns the function that repaints it. */
  addLayer(paint: Painter): () => void {
    const canvas = h("canvas", { className: "layer", hidden: true });
    this.viewer.canvas.append(canvas);
    const context = canvas.getContext("2d") as CanvasRenderingContext2D;
    // Clearing and compositing a canvas costs as much when it is empty, so one without ink is hidden.
    let hasInk = false;
    for (const name of INKING) {
      context[name] = (...values: unknown[]) => {
        hasInk = true;
        Reflect.apply(CanvasRenderingContext2D.prototype[name], context, values);
      };
    }
    let frame = 0;
    const draw = () => {
      cancelAnimationFrame(frame);
      frame = 0;
      const [width, height] = [this.screenSize.x, this.screenSize.y].map((side) =>
        Math.round(side * devicePixelRatio),
      );
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      if (hasInk) context.reset();
      hasInk = false;
      context.save();
      context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(this.slideToScreen()));
      paint(context, 1 / this.view().scale);
      context.restore();
      if (canvas.hidden === hasInk) canvas.hidden = !hasInk;
    };
    // In the same frame as the tiles, or shapes would trail behind the slide.
    this.moved.on(draw);
    return () => {
      frame ||= requestAnimationFrame(draw);
    };
  }

  private watchTiles(tiles: OpenSeadragon.TiledImage): void {
    const { source } = tiles;
    const original = source.getTileUrl.bind(source);
    source.getTileUrl = (level, x, y) => {
      const url = original(level, x, y) as string;
      return linkSpeed.wantsSmallTiles ? url.replace("/image_files/", "/compact_files/") : url;
    };
    this.element.dataset.sharp = "false";
    tiles.addHandler("fully-loaded-change", ({ fullyLoaded }) => {
      this.element.dataset.sharp = String(fullyLoaded);
    });
    // A coarser level stays in a failed tile's place, and would pass for a blurred scan.
    let explainedAt = -Infinity;
    this.viewer.addHandler("tile-load-failed", async ({ tile, tiledImage }) => {
      if (tiledImage !== tiles || performance.now() - explainedAt < EXPLAIN_EVERY_MS) return;
      explainedAt = performance.now();
      const cause = await refusalOf(tile.getUrl());
      // A class that moves on refuses the old slide's tiles just before it takes that slide away.
      setTimeout(() => {
        if (!cause || !this.element.isConnected || !this.viewer.isOpen()) return;
        toast(`Part of this view is missing or blurred. ${cause}`, "problem");
      }, 1000);
    });
  }

  private async explainFailure(): Promise<void> {
    const cause = (await refusalOf(this.image.dzi_url)) ?? "The server cannot be reached.";
    this.element.replaceChildren(h("p", { className: "stage-problem", role: "alert" }, cause));
  }
}
