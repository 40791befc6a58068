import { find } from "../lib/dom";
import { bindButton, bindKey, explainKey, isTyping } from "../viewer/keys";
import { outline } from "../viewer/paths";
import type { Point, Stage } from "../viewer/stage";
import type { Drag, Tool } from "./tools";

/** Hands the pointer to the tool in hand. With no tool, or with Space held, the pointer moves the slide. */
export class Toolbox {
  private name = "move";
  private drag: (Drag & { pointer: number }) | null = null;
  private hover: Point | null = null;
  private spaceHeld = false;
  private readonly size = find<HTMLInputElement>("#brush-size");
  private readonly repaint: () => void;

  constructor(
    private readonly stage: Stage,
    private readonly tools: Record<string, Tool>,
  ) {
    this.repaint = stage.addLayer((context, pixel) => this.paint(context, pixel));
    for (const button of this.buttons) bindButton(button, () => this.take(button.dataset.tool ?? ""));
    bindKey("Escape", "Drop the stroke, or the tool", () =>
      this.drag ? this.setDrag(null) : this.take("move"),
    );
    bindKey("[", "Smaller brush", () => this.resize(1 / 1.3));
    bindKey("]", "Larger brush", () => this.resize(1.3));
    explainKey("Space + drag", "Move the slide while holding a tool; so does the right button");
    this.listen(stage.viewer.canvas);
    this.take(this.name);
  }

  private get buttons(): NodeListOf<HTMLElement> {
    return document.querySelectorAll("[data-tool]");
  }

  private get tool(): Tool | undefined {
    return this.tools[this.name];
  }

  /** A tool's button is any element on the page whose `data-tool` is its name. */
  add(tools: Record<string, Tool>): void {
    Object.assign(this.tools, tools);
  }

  take(name: string): void {
    this.name = name;
    this.setDrag(null);
    for (const button of this.buttons) button.ariaPressed = String(button.dataset.tool === name);
    this.stage.element.style.cursor = this.tool ? "crosshair" : "grab";
  }

  private resize(factor: number): void {
    this.size.valueAsNumber *= factor;
    this.repaint();
  }

  private setDrag(drag: typeof this.drag): void {
    this.drag = drag;
    this.stage.dragIsTaken = drag !== null;
    this.repaint();
  }

  private listen(surface: HTMLElement): void {
    const on = (
      name: `pointer${"down" | "move" | "up" | "cancel" | "leave"}`,
      act: (event: PointerEvent) => void,
    ) => surface.addEventListener(name, act, true);
    on("pointerdown", (event) => {
      // A second finger means a pinch, not a stroke.
      if (!event.isPrimary) return this.setDrag(null);
      if (!this.tool || event.button !== 0 || this.spaceHeld || this.drag) return;
      const radius = this.size.valueAsNumber / 2 / this.stage.view().scale;
      this.setDrag({ pointer: event.pointerId, points: [this.stage.pointAt(event)], radius });
    });
    on("pointermove", (event) => {
      if (event.buttons & 6) this.stage.panBy({ x: -event.movementX, y: -event.movementY }, true);
      this.hover = this.stage.pointAt(event);
      if (event.pointerId === this.drag?.pointer) this.drag.points.push(this.hover);
      if (this.tool) this.repaint();
    });
    on("pointerup", (event) => {
      if (event.pointerId !== this.drag?.pointer) return;
      this.tool?.finish(this.drag);
      this.setDrag(null);
    });
    on("pointercancel", () => this.setDrag(null));
    on("pointerleave", () => {
      this.hover = null;
      this.repaint();
    });
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    this.stage.viewer.addHandler("canvas-double-click", (event) => {
      event.preventDefaultAction = Boolean(this.tool);
    });
    for (const name of ["keydown", "keyup"] as const) {
      document.addEventListener(name, (event) => {
        if (event.key === " " && !isTyping(event)) this.spaceHeld = name === "keydown";
        if (event.key === " " && this.hover) event.preventDefault();
      });
    }
  }

  private paint(context: CanvasRenderingContext2D, pixel: number): void {
    if (this.drag) this.tool?.preview(context, pixel, this.drag);
    if (this.hover && this.tool?.hasBrush) {
      const ring = new Path2D();
      ring.arc(
        this.hover.x,
        this.hover.y,
        this.drag?.radius ?? (this.size.valueAsNumber / 2) * pixel,
        0,
        2 * Math.PI,
      );
      outline(context, ring, "#fff", 1.2 * pixel);
    }
  }
}
