import { api } from "../lib/api";
import { find } from "../lib/dom";
import { type Job, jobFeed } from "../lib/jobs";
import { onPress, showProblem } from "../lib/toast";
import { Overlays } from "./overlays";
import type { Stage } from "./stage";

/** Retrain and Predict. `saved` resolves once the marks on the screen have reached the server. */
export function addModelPanel(stage: Stage, saved: () => Promise<void>): void {
  const overlays = new Overlays(stage);
  const predict = find<HTMLButtonElement>("#predict");
  const retrain = document.querySelector<HTMLButtonElement>("#retrain");
  const slide = stage.image.id;
  const start = async (url: string) =>
    jobFeed().note(await api<Job>("POST", url, { kind: "segmentation", slide }));
  const refresh = () =>
    overlays.refresh().then((found) => {
      predict.hidden = !found.can_predict;
      find("#no-prediction").hidden = found.can_predict || found.overlays.length > 0;
    }, showProblem);

  onPress(predict, () => start(`/api/slides/${slide}/predictions/`));
  if (retrain) {
    onPress(retrain, async () => {
      await saved();
      await start(`/api/projects/${document.body.dataset.project}/train/`);
    });
  }
  jobFeed().ended.on((job) => job.kind.startsWith("inference.") && refresh());
  void refresh();
}
