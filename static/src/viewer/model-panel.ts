import { api } from "../lib/api";
import { find } from "../lib/dom";
import { type Job, jobFeed } from "../lib/jobs";
import { onPress, showProblem } from "../lib/toast";
import { Overlays, type Predictions, predictionsUrl } from "./overlays";
import type { Stage } from "./stage";

const REFRESH_MS = 1000;

/** Retrain and Predict. `saved` resolves once the marks on the screen have reached the server. */
export function addModelPanel(stage: Stage, saved: () => Promise<void>): Overlays {
  const overlays = new Overlays(stage, true);
  const predict = find<HTMLButtonElement>("#predict");
  const retrain = document.querySelector<HTMLButtonElement>("#retrain");
  const slide = stage.image.id;
  const start = async (url: string, body: object) => jobFeed().note(await api<Job>("POST", url, body));
  // One at a time, so that a late answer cannot replace a newer one.
  let refreshed = Promise.resolve();
  const refresh = () => {
    refreshed = refreshed
      .then(async () => {
        const found = await api<Predictions>("GET", predictionsUrl(stage));
        const unfinished = found.unfinished
          .filter(({ id }) => !found.overlays.some((done) => done.id === id))
          .map((overlay) => ({ ...overlay, title: `Unfinished: ${overlay.title}` }));
        await overlays.show([...unfinished, ...found.overlays]);
        predict.hidden = !found.can_predict || found.unfinished.length > 0;
        find("#no-prediction").hidden = found.can_predict || found.overlays.length > 0;
      })
      .catch(showProblem);
    return refreshed;
  };
  let isWaiting = false;
  const refreshSoon = () => {
    if (isWaiting) return;
    isWaiting = true;
    setTimeout(async () => {
      await refresh();
      isWaiting = false;
    }, REFRESH_MS);
  };

  onPress(predict, () => start(predictionsUrl(stage), {}));
  if (retrain) {
    onPress(retrain, async () => {
      await saved();
      await start(`/api/projects/${document.body.dataset.project}/train/`, { kind: "segmentation", slide });
    });
  }
  jobFeed().changed.on((job) => job.status.startsWith("Predicting") && refreshSoon());
  jobFeed().ended.on((job) => job.kind.startsWith("inference.") && refresh());
  void refresh();
  return overlays;
}
