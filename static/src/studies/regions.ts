import type { Geometry } from "geojson";
import { find, h } from "../lib/dom";
import { Signal } from "../lib/signal";
import { toast } from "../lib/toast";
import { Toolbox } from "../marks/toolbox";
import { boxOf, paintPreview } from "../marks/tools";
import { ROI_COLOUR } from "../viewer/paths";
import type { Stage } from "../viewer/stage";

export type Rois = Record<string, Geometry[]>;

const MAX_ON_A_SLIDE = 20;

/** The regions that a reader marks on the slides of a case: their tool and their list. */
export class Regions {
  readonly changed = new Signal();
  private readonly toolbox: Toolbox;

  constructor(
    private readonly stage: Stage,
    private readonly slides: string[],
    readonly rois: Rois,
  ) {
    this.toolbox = new Toolbox(stage, {
      roi: {
        hasBrush: false,
        preview: (context, pixel, drag) => {
          const box = boxOf(stage, "rectangle", drag);
          if (box) paintPreview(context, pixel, box, ROI_COLOUR, false);
        },
        finish: (drag) => this.add(boxOf(stage, "rectangle", drag)),
      },
    });
    this.toolbox.addUnderlay((context, pixel) => {
      for (const roi of this.here) paintPreview(context, pixel, roi, ROI_COLOUR, false);
    });
    this.toolbox.changed.on(() => {
      find("#region-hint").hidden = !this.toolbox.tool;
    });
    find("#mark-region").onclick = () => this.ask();
    this.show();
  }

  get isEmpty(): boolean {
    return !Object.values(this.rois).flat().length;
  }

  ask(): void {
    this.toolbox.take("roi");
  }

  private get here(): Geometry[] {
    return this.rois[this.stage.image.id] ?? [];
  }

  private add(box: Geometry | null): void {
    if (!box) return;
    if (this.here.length < MAX_ON_A_SLIDE) this.set(this.stage.image.id, [...this.here, box]);
    else toast(`A slide can have at most ${MAX_ON_A_SLIDE} regions.`);
    this.toolbox.take("move");
  }

  private set(slide: string, rois: Geometry[]): void {
    this.rois[slide] = rois;
    this.show();
    this.changed.emit();
  }

  private show(): void {
    const rows = this.slides.flatMap((slide, at) =>
      (this.rois[slide] ?? []).map((roi, place, all) => {
        const name = `Region ${place + 1}${this.slides.length > 1 ? ` on slide ${at + 1}` : ""}`;
        const link = h("a", { href: `?slide=${at + 1}` }, name);
        link.onclick = (event) => {
          if (slide !== this.stage.image.id) return;
          event.preventDefault();
          this.stage.goTo(roi);
        };
        const others = all.filter((other) => other !== roi);
        const remove = h("button", { type: "button", className: "icon icon-x", ariaLabel: `Remove ${name}` });
        remove.onclick = () => this.set(slide, others);
        return h("li", {}, h("span", { className: "swatch roi" }), link, remove);
      }),
    );
    find("#regions").replaceChildren(...rows);
    this.toolbox.repaint();
  }
}
