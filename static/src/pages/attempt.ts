import { api } from "../lib/api";
import { find } from "../lib/dom";
import { showProblem } from "../lib/toast";
import { Recorder } from "../tracking/recorder";
import { currentAnswer, form, openForm } from "../tutor/answering";
import { attempt, attemptUrl, image } from "../tutor/attempt";
import { sitExam } from "../tutor/exam";
import { offerTour, showRegions } from "../tutor/guide";
import { offerHints } from "../tutor/hints";
import { ModelSection } from "../tutor/model";
import { openViewer } from "../viewer/controls";

const stage = openViewer(image);
const recorder = new Recorder(stage, attempt.track);

async function submit(event: SubmitEvent): Promise<void> {
  event.preventDefault();
  const answer = currentAnswer();
  const open = attempt.questions.filter(({ id, kind }) => kind !== "diagnosis" && !answer.answers[id]).length;
  if (open && !confirm(`${open} ${open === 1 ? "question is" : "questions are"} unanswered. Go on?`)) return;
  const button = find<HTMLButtonElement>("#submit");
  button.disabled = true;
  try {
    await recorder.flush();
    await api("POST", `${attemptUrl}answer/`, answer);
    recorder.stop();
    // The debrief must not open where a tour or a hint left off.
    history.replaceState(null, "", location.pathname + location.search);
    location.reload();
  } catch (error) {
    button.disabled = false;
    showProblem(error);
  }
}

if (attempt.mode === "exam") sitExam(recorder);
else form.addEventListener("submit", submit);
if (attempt.mode === "practice") offerHints(stage, recorder);
if (attempt.mode === "study") {
  showRegions(stage);
  offerTour(stage);
  if (attempt.overlays) void new ModelSection(stage).show();
}
await openForm(stage);
