import { Signal } from "../lib/signal";
import { bindButton, bindKey, explainKey, isTyping } from "../viewer/keys";
import { outline } from "../viewer/paths";
import type { Painter, Stage } from "../viewer/stage";
import type { Draft, Drag, Tool } from "./tools";
import { distance, endsOf } from "./vertices";

const BRUSH_SIZE = 24;
const PEN_ERASER = 5;
const RIGHT_OR_MIDDLE = 6;
/** How far, in CSS pixels, a click may wander and a target be missed. */
const REACH = { mouse: 6, pen: 8, touch: 14 };

/** Hands the pointer to the tool in hand. With no tool, or with Space held, the pointer moves the slide. */
export class Toolbox {
  /** A tool was taken, or its draft or a drag began or ended. */
  readonly changed = new Signal();
  /** Escape was pressed with nothing unfinished. */
  readonly escaped = new Signal();
  readonly repaint: () => void;
  name = "move";
  private held: { drag: Drag; tool: Tool; pointer: number; isFinger: boolean } | null = null;
  /** The last tool in hand. Its draft waits while the slide is moved. */
  private drafter: Tool | undefined;
  private cursor: PointerEvent | null = null;
  private spaceHeld = false;
  private hasPen = false;
  /** The fingers that are down, and for each whether it is a palm: down together with the pen. */
  private readonly touches = new Map<number, boolean>();
  private readonly underlays: Painter[] = [];
  private readonly size = document.querySelector<HTMLInputElement>("#brush-size");

  constructor(
    private readonly stage: Stage,
    private readonly tools: Record<string, Tool>,
  ) {
    this.repaint = stage.addLayer((context, pixel) => this.paint(context, pixel));
    for (const button of this.buttons) bindButton(button, () => this.take(button.dataset.tool ?? ""));
    bindKey("Escape", "Drop the unfinished shape, then the tool", () => this.escape());
    if (this.size) {
      bindKey("[", "Smaller brush", () => this.resize(1 / 1.3));
      bindKey("]", "Larger brush", () => this.resize(1.3));
    }
    explainKey("Space + drag", "Move the slide while holding a tool; so does the right button");
    this.listenToPointers(stage.viewer.canvas);
    this.listenToSpace();
    this.take(this.name);
  }

  private get buttons(): NodeListOf<HTMLElement> {
    return document.querySelectorAll("[data-tool]");
  }

  get tool(): Tool | undefined {
    return this.tools[this.name];
  }

  get isDragging(): boolean {
    return this.held !== null;
  }

  /** The unfinished shape of a tool that takes several clicks. */
  get draft(): Draft | null {
    return this.drafter?.draft?.() ?? null;
  }

  /** A tool's button is any element on the page whose `data-tool` is its name. */
  add(tools: Record<string, Tool>): void {
    Object.assign(this.tools, tools);
  }

  /** Paints on the toolbox's layer, under the tools. */
  addUnderlay(paint: Painter): void {
    this.underlays.push(paint);
  }

  take(name: string): void {
    this.name = name;
    if (this.tool && this.tool !== this.drafter) {
      this.draft?.finish();
      this.drafter = this.tool;
    }
    for (const button of this.buttons) button.ariaPressed = String(button.dataset.tool === name);
    this.tool?.taken?.();
    this.hold(null);
  }

  /** Call it after changing a draft from outside a drag. */
  refresh(): void {
    this.showCursor();
    this.repaint();
    this.changed.emit();
  }

  private escape(): void {
    if (this.held) this.hold(null);
    else if (this.draft) this.draft.drop();
    else {
      this.take("move");
      this.escaped.emit();
    }
    this.refresh();
  }

  private resize(factor: number): void {
    if (!this.size) return;
    const size = this.size.valueAsNumber;
    this.size.valueAsNumber = factor > 1 ? Math.ceil(size * factor) : Math.floor(size * factor);
    this.repaint();
  }

  private get brushRadius(): number {
    return (this.size?.valueAsNumber ?? BRUSH_SIZE) / 2 / this.stage.view().scale;
  }

  private reachOf({ pointerType }: PointerEvent): number {
    return (REACH[pointerType as keyof typeof REACH] ?? REACH.mouse) / this.stage.view().scale;
  }

  private hold(held: typeof this.held): void {
    this.held = held;
    this.stage.dragIsTaken = held !== null;
    this.refresh();
  }

  private press(event: PointerEvent, surface: HTMLElement): void {
    const isFinger = event.pointerType === "touch";
    if (isFinger) {
      if (event.isPrimary) this.touches.clear();
      this.touches.set(event.pointerId, this.held?.isFinger === false);
      // A second finger means a pinch, not a stroke.
      if (this.held?.isFinger) this.hold(null);
      if (this.hasPen || this.held || !event.isPrimary) return;
    }
    const tool = event.button === PEN_ERASER ? this.tools.eraser : event.button === 0 && this.tool;
    if (!tool || this.spaceHeld) return;
    if (!isFinger) {
      for (const finger of this.touches.keys()) this.touches.set(finger, true);
      // The viewer needs to see fingers, for a pinch. Any other pointer is the tool's alone.
      event.stopImmediatePropagation();
      surface.setPointerCapture(event.pointerId);
    }
    const drag: Drag = {
      points: [this.stage.pointAt(event)],
      radius: this.brushRadius,
      reach: this.reachOf(event),
      isClick: true,
      shift: event.shiftKey,
      alt: event.altKey,
    };
    tool.begin?.(drag);
    this.hold({ drag, tool, pointer: event.pointerId, isFinger });
  }

  private move(event: PointerEvent): void {
    if (this.touches.get(event.pointerId)) {
      event.stopImmediatePropagation();
      return;
    }
    const drag = event.pointerId === this.held?.pointer ? this.held.drag : null;
    const pans = event.buttons & RIGHT_OR_MIDDLE || (drag && this.spaceHeld);
    if (pans && this.cursor?.pointerId === event.pointerId) {
      const [x, y] = [this.cursor.clientX - event.clientX, this.cursor.clientY - event.clientY];
      this.stage.panBy({ x, y }, true);
    } else if (drag) {
      // A pen reports several positions for each frame. Browsers offer them on HTTPS and localhost only.
      const between = event.getCoalescedEvents?.().slice(0, -1) ?? [];
      drag.points.push(...[...between, event].map((each) => this.stage.pointAt(each)));
      drag.isClick &&= distance(...endsOf(drag.points)) < drag.reach / 2;
      drag.shift = event.shiftKey;
    }
    this.cursor = event;
    this.showCursor();
    if (drag || this.tool?.hasBrush || this.draft) this.repaint();
  }

  private release(event: PointerEvent): void {
    this.touches.delete(event.pointerId);
    if (event.pointerId !== this.held?.pointer) return;
    const { drag, tool, isFinger } = this.held;
    if (!isFinger) event.stopImmediatePropagation();
    this.hold(null);
    if (event.type === "pointerup") tool.finish(drag);
    this.refresh();
  }

  private listenToPointers(surface: HTMLElement): void {
    const on = (
      name: `pointer${"down" | "move" | "up" | "cancel" | "leave"}`,
      act: (event: PointerEvent) => void,
    ) =>
      surface.addEventListener(
        name,
        (event) => {
          this.hasPen ||= event.pointerType === "pen";
          act(event);
        },
        true,
      );
    on("pointerdown", (event) => this.press(event, surface));
    on("pointermove", (event) => this.move(event));
    on("pointerup", (event) => this.release(event));
    on("pointercancel", (event) => this.release(event));
    on("pointerleave", () => {
      this.cursor = null;
      this.repaint();
    });
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    this.stage.viewer.addHandler("canvas-double-click", (event) => {
      event.preventDefaultAction = Boolean(this.tool);
    });
  }

  private listenToSpace(): void {
    const setHeld = (held: boolean) => {
      this.spaceHeld = held;
      this.showCursor();
    };
    for (const name of ["keydown", "keyup"] as const) {
      document.addEventListener(name, (event) => {
        if (event.key !== " " || isTyping(event)) return;
        if (this.cursor) event.preventDefault();
        setHeld(name === "keydown");
      });
    }
    // The key's release goes to another window.
    addEventListener("blur", () => setHeld(false));
  }

  private showCursor(): void {
    const { tool, cursor } = this;
    if (this.held) return;
    const own = cursor && tool?.cursor?.(this.stage.pointAt(cursor), this.reachOf(cursor));
    this.stage.element.style.cursor = !tool || this.spaceHeld ? "grab" : (own ?? "crosshair");
  }

  private paint(context: CanvasRenderingContext2D, pixel: number): void {
    const hover = this.cursor && this.stage.pointAt(this.cursor);
    for (const paint of this.underlays) paint(context, pixel);
    this.draft?.paint(context, pixel, this.tool && !this.held ? hover : null);
    this.held?.tool.preview(context, pixel, this.held.drag);
    if (hover && (this.held?.tool ?? this.tool)?.hasBrush) {
      const ring = new Path2D();
      ring.arc(hover.x, hover.y, this.held?.drag.radius ?? this.brushRadius, 0, 2 * Math.PI);
      outline(context, ring, "#fff", 1.2 * pixel);
    }
  }
}
