import type { Geometry } from "geojson";
import { find } from "../lib/dom";
import { Signal } from "../lib/signal";
import { toast } from "../lib/toast";
import { painters } from "../marks/painters";
import { enclosed, polygon } from "../marks/polygons";
import type { Shape } from "../marks/store";
import { Toolbox } from "../marks/toolbox";
import { type Drag, paintPreview, type Tool } from "../marks/tools";
import { distance, endsOf, thinned, toPoint, toPosition } from "../marks/vertices";
import type { Desk } from "../skin/ends";
import { paintBreslow } from "../skin/painting";
import { breslowTool } from "../skin/tools";
import { outline, partsOf, pathOf } from "../viewer/paths";
import type { Stage } from "../viewer/stage";
import { attempt, type Question } from "./attempt";

export const OWN_COLOUR = "#4dd8ff";
const MAX_SHAPES = 200;
// In CSS pixels.
const RING = 11;

/** Points are rings, which leave the cell in sight. */
export function paintShape(
  context: CanvasRenderingContext2D,
  pixel: number,
  geometry: Geometry,
  colour: string,
  ring = RING,
): void {
  const rings = new Path2D();
  for (const { x, y } of geometry.type.endsWith("Point") ? partsOf(geometry).flat().map(toPoint) : []) {
    rings.moveTo(x + ring * pixel, y);
    rings.arc(x, y, ring * pixel, 0, 2 * Math.PI);
  }
  outline(context, geometry.type.endsWith("Point") ? rings : pathOf(geometry), colour, 2.5 * pixel);
}

const spotOf = ({ points }: Drag) => endsOf(points)[1];
const dotOf = (drag: Drag): Geometry => ({ type: "Point", coordinates: toPosition(spotOf(drag)) });
const traced = ({ points, reach }: Drag) => thinned(points, reach / 2);
const asBreslow = (geometry: Geometry): Shape => ({
  ...{ id: "", revision: "", stack: 0 },
  ...{ kind: "breslow", label: null, note: "", geometry },
});

/** The answers that are drawn on the slide, each with a tool that is named by its question's id. */
export class Drawings {
  readonly changed = new Signal();
  private readonly toolbox: Toolbox;
  private readonly questions = attempt.questions.filter(
    ({ kind }) => !["diagnosis", "choice"].includes(kind),
  );

  constructor(
    private readonly stage: Stage,
    /** A question without an entry is unanswered. For mitoses, an empty one is a count of zero. */
    readonly shapes: Map<string, Geometry[]>,
  ) {
    this.toolbox = new Toolbox(stage, {});
    const here = this.questions.filter(({ slide }) => slide === stage.image.id);
    for (const question of here) this.toolbox.add({ [question.id]: this.toolFor(question) });
    painters.set("breslow", (context, pixel, shape) => paintBreslow(context, pixel, shape, stage.image.mpp));
    this.toolbox.addUnderlay((context, pixel) => {
      for (const { id, kind } of here) {
        for (const shape of this.of(id)) {
          if (kind === "breslow") paintBreslow(context, pixel, asBreslow(shape), stage.image.mpp);
          else paintShape(context, pixel, shape, OWN_COLOUR, kind === "find" ? 1.6 * RING : RING);
        }
      }
    });
    for (const { id } of this.questions) {
      const box = boxOf(id);
      find("[data-undo]", box).onclick = () => {
        const rest = this.of(id).slice(0, -1);
        this.set(id, rest.length ? rest : null);
      };
      box.querySelector<HTMLElement>("[data-none]")?.addEventListener("click", () => this.set(id, []));
      // A second press puts the tool down, which a tablet has no key for.
      box.addEventListener("click", (event) => this.putDown(id, event), true);
    }
    this.toolbox.changed.on(() => this.show());
    this.show();
  }

  private putDown(id: string, event: Event): void {
    if (this.toolbox.name !== id || !(event.target as Element).closest("[data-tool]")) return;
    event.stopPropagation();
    this.toolbox.take("move");
  }

  private of(id: string): Geometry[] {
    return this.shapes.get(id) ?? [];
  }

  private set(id: string, shapes: Geometry[] | null): void {
    if (shapes && shapes.length > MAX_SHAPES) toast(`An answer can have at most ${MAX_SHAPES} marks.`);
    else if (shapes) this.shapes.set(id, shapes);
    else this.shapes.delete(id);
    this.toolbox.refresh();
    this.changed.emit();
  }

  private toolFor({ id, kind }: Question): Tool {
    if (kind === "breslow") return breslowTool(this.deskFor(id));
    const finishers = {
      find: (drag: Drag) => {
        this.set(id, [dotOf(drag)]);
        this.toolbox.take("move");
      },
      outline: (drag: Drag) => {
        const area = drag.isClick ? null : enclosed(traced(drag));
        if (area) this.set(id, [...this.of(id), area]);
      },
      mitoses: (drag: Drag) => {
        const isHit = (dot: Geometry) =>
          distance(toPoint(partsOf(dot)[0]?.[0] ?? []), spotOf(drag)) < drag.reach;
        const kept = this.of(id).filter((dot) => !isHit(dot));
        if (kept.length === this.of(id).length) kept.push(dotOf(drag));
        this.set(id, kept.length ? kept : null);
      },
    };
    return {
      hasBrush: false,
      preview(context, pixel, drag) {
        if (kind === "outline") paintPreview(context, pixel, polygon(traced(drag)), OWN_COLOUR);
      },
      finish: finishers[kind as keyof typeof finishers],
    };
  }

  /** A store of one measurement, for the workbench's tool. */
  private deskFor(id: string): Desk {
    const shapes = () => new Map(this.of(id).map((geometry) => ["", asBreslow(geometry)]));
    const store: Desk["store"] = {
      changed: this.changed,
      get shapes() {
        return shapes();
      },
      add: ({ geometry }) => this.set(id, [geometry]),
      edit: ([edit]) => edit?.state && this.set(id, [edit.state.geometry]),
    };
    return {
      stage: this.stage,
      toolbox: this.toolbox,
      store,
      labels: { display: () => "filled", reveal() {} },
    };
  }

  private show(): void {
    for (const { id, kind } of this.questions) {
      const [box, shapes] = [boxOf(id), this.shapes.get(id)];
      const words = !shapes ? "" : kind === "mitoses" ? `${shapes.length} marked` : "Done";
      const output = find("output", box);
      if (output.textContent !== words) output.textContent = words;
      find("[data-undo]", box).hidden = !shapes;
      box.querySelector("[data-none]")?.toggleAttribute("hidden", Boolean(shapes));
      find(".how", box).hidden = this.toolbox.name !== id;
    }
  }
}

const boxOf = (id: string) => find(`[data-question="${id}"]`);
