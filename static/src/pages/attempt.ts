import type { Geometry } from "geojson";
import { api } from "../lib/api";
import { find, pageData } from "../lib/dom";
import { showProblem } from "../lib/toast";
import { Recorder } from "../tracking/recorder";
import { type PathView, showReveal } from "../tutor/reveal";
import { openViewer } from "../viewer/controls";
import { Overlays } from "../viewer/overlays";
import type { SlideImage } from "../viewer/stage";

interface Attempt {
  id: string;
  track: string;
  slides: SlideImage[];
  reveal: { rois: Record<string, Geometry[]>; paths: Record<string, PathView[]> } | null;
}

const { id, track, slides, reveal } = pageData<Attempt>("attempt");
const number = Number(new URLSearchParams(location.search).get("slide") ?? 1);
const image = slides[number - 1] ?? (slides[0] as SlideImage);
const stage = openViewer(image);
document.querySelector(`[data-slide="${image.id}"]`)?.setAttribute("aria-current", "page");

if (reveal) {
  showReveal(stage, reveal.rois[image.id] ?? [], reveal.paths[image.id] ?? []);
  // The server holds predictions back while the trainee has a new attempt open at the same case.
  new Overlays(stage).refresh().then(
    ({ overlays }) => {
      find("#no-prediction").hidden = overlays.length > 0;
    },
    (error) => error.status === 403 || showProblem(error),
  );
} else {
  const recorder = new Recorder(stage, track);
  const form = find<HTMLFormElement>("#answer");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await recorder.flush();
      await api("POST", `/api/attempts/${id}/answer/`, Object.fromEntries(new FormData(form)));
      recorder.stop();
      location.reload();
    } catch (error) {
      showProblem(error);
    }
  });
}
