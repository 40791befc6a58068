import { Signal } from "../lib/signal";
import type { LiveSocket } from "../lib/socket";
import type { LabelPanel } from "../marks/labels";
import type { ShapeStore } from "../marks/store";
import type { Toolbox } from "../marks/toolbox";
import type { Stage } from "../viewer/stage";

/** The ids of the selected shapes. */
export class Selection {
  readonly changed = new Signal();
  ids: ReadonlySet<string> = new Set();

  set(ids: Iterable<string>): void {
    this.ids = new Set(ids);
    this.changed.emit();
  }
}

/** What the parts of the workbench share. */
export interface Bench {
  stage: Stage;
  socket: LiveSocket<{ type: string }>;
  store: ShapeStore;
  labels: LabelPanel;
  toolbox: Toolbox;
  selection: Selection;
}
