import { find } from "../lib/dom";
import { Signal } from "../lib/signal";
import { activate, openViewer, stages } from "../viewer/controls";
import type { SlideImage, Stage } from "../viewer/stage";
import type { Scene } from "./messages";

function whyEmpty({ ended, held_back }: Scene): string {
  if (ended) return "The class has ended.";
  if (held_back)
    return "This case is held back from you by an exam or a study. You will rejoin on the next one.";
  return "This case has left the course. The class goes on when the teacher chooses another.";
}

/** The class's slide. It changes in place, since a whole class loading the page again would be slow. */
export class Screen {
  stage: Stage | null = null;
  /** A new slide is on the screen, and can be moved. */
  readonly opened = new Signal<Stage>();

  show(scene: Scene): void {
    const image = scene.case?.slide;
    find("#curtain").hidden = Boolean(image);
    if (!image) {
      find("#curtain p").textContent = whyEmpty(scene);
      this.stage?.viewer.close();
      this.stage = null;
    } else if (image.id !== this.stage?.image.id) this.open(image);
  }

  private open(image: SlideImage): void {
    const template = find<HTMLTemplateElement>("#pane");
    const pane = find(".pane", document.importNode(template.content, true));
    const before = stages.all[0];
    before?.element.parentElement?.remove();
    template.after(pane);
    // The controls are added with the first of all stages, so the one before leaves only now.
    const stage = openViewer(image, pane);
    stages.all = [stage];
    activate(stage);
    before?.viewer.destroy();
    find("#synthetic").hidden = !image.synthetic;
    stage.element.dataset.slide = image.id;
    this.stage = stage;
    void stage.opened.then(() => stage === this.stage && this.opened.emit(stage));
  }
}
