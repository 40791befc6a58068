import { api } from "../lib/api";
import { find } from "../lib/dom";
import { showProblem, toast } from "../lib/toast";
import type { Recorder } from "../tracking/recorder";
import { currentAnswer, draftsArrived, form } from "./answering";
import { type Attempt, attempt, attemptUrl } from "./attempt";

const OFFLINE =
  "The server cannot be reached. Your answers are kept in this browser, and sent when it is back.";
const WARNING_SECONDS = 60;
const SYNC_MS = 30_000;
const RETRY_MS = 2000;

/** The clock only shows the server's. It is set again often, since a sleeping tablet stops it. */
export function sitExam(recorder: Recorder): void {
  const clock = find("#time-left");
  let endsAt = performance.now() + 1000 * (attempt.seconds_left ?? 0);
  let state: "sitting" | "warned" | "over" = "sitting";

  async function sync(): Promise<boolean> {
    const stored = await api<Attempt>("GET", attemptUrl).catch(() => null);
    if (stored) endsAt = performance.now() + 1000 * (stored.seconds_left ?? 0);
    return Boolean(stored);
  }

  async function requireServer(): Promise<void> {
    const [arrived, reached] = await Promise.all([draftsArrived(), sync(), recorder.flush()]);
    if (!arrived || !reached) throw new Error(OFFLINE);
  }

  async function handIn(): Promise<void> {
    await api("POST", `/api/courses/${attempt.course}/hand-in/`);
    recorder.stop();
    location.reload();
  }

  async function runOut(): Promise<void> {
    state = "over";
    const fields = find<HTMLFieldSetElement>("fieldset", form);
    form.inert = true;
    try {
      await requireServer();
      // The teacher may have given more time.
      if (endsAt - performance.now() < 1000) return await handIn();
      state = "warned";
      form.inert = fields.disabled;
    } catch {
      toast("Time is up, and the server cannot be reached. What had reached it in time counts.", "problem");
      setTimeout(runOut, RETRY_MS);
    }
  }

  function tick(): void {
    const left = Math.max(0, Math.ceil((endsAt - performance.now()) / 1000));
    clock.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`;
    clock.classList.toggle("bad", left <= WARNING_SECONDS);
    if (state === "over") return;
    if (!left) void runOut();
    else if (left <= WARNING_SECONDS && state === "sitting") {
      state = "warned";
      toast("Under a minute is left. Your answers are handed in by themselves.");
    }
  }

  tick();
  setInterval(tick, 1000);
  setInterval(sync, SYNC_MS);
  document.addEventListener("visibilitychange", () => document.hidden || sync());

  // Without a connection, the browser would replace this page with an error.
  for (const link of document.querySelectorAll<HTMLAnchorElement>("a[href]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      requireServer().then(() => location.assign(link.href), showProblem);
    });
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  find("#hand-in").addEventListener("click", () => {
    const others = document.querySelectorAll("#paper a:not(.done, [aria-current])").length;
    const open = others + Number(!currentAnswer().diagnosis);
    const warning = open ? `${open} ${open === 1 ? "case has" : "cases have"} no diagnosis. ` : "";
    if (confirm(`${warning}Hand in the exam? You cannot change it afterwards.`)) {
      requireServer().then(handIn).catch(showProblem);
    }
  });
}
