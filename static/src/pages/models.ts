import { api } from "../lib/api";
import { find } from "../lib/dom";
import { type Job, jobFeed } from "../lib/jobs";
import { onPress } from "../lib/toast";
import type { Curves } from "../models/plots";

const REFRESH_MS = 1000;

/** Runs `work` for the latest news of a kind of job, at most once a second. */
function follow(kind: string, work: (job: Job) => Promise<void>): void {
  let latest: Job | undefined;
  let busy = false;
  jobFeed().changed.on(async (job) => {
    if (job.kind !== kind) return;
    latest = job;
    if (busy) return;
    busy = true;
    while (latest) {
      const news = latest;
      latest = undefined;
      // The job's next report tries again.
      await work(news).catch(() => {});
      await new Promise((resume) => setTimeout(resume, REFRESH_MS));
    }
    busy = false;
  });
}

const curves = find("#curves");
let drawn = "";
follow("inference.train", async (job) => {
  if (job.state !== "running") return;
  const now = await api<{ kind: string; curves: Curves }>("GET", `/api/jobs/${job.id}/curves/`);
  if (now.kind !== curves.dataset.kind || JSON.stringify(now) === drawn) return;
  // The plotting library is large, and most visits see no training.
  const { curveFigures } = await import("../models/plots");
  curves.replaceChildren(...curveFigures(now.curves));
  drawn = JSON.stringify(now);
});

for (const card of document.querySelectorAll<HTMLElement>("[data-batch]")) {
  const url = card.dataset.batch ?? "";
  follow("inference.batch", async () => {
    const batch = await api<{ left: number; progress: number; status: string }>("GET", url);
    if (!batch.left) return location.reload();
    find<HTMLProgressElement>("progress", card).value = batch.progress;
    find("small", card).textContent = batch.status;
  });
  const cancel = card.querySelector("button");
  if (cancel) onPress(cancel, () => api("DELETE", url).then(() => location.reload()));
}
