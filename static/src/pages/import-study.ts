import { csrfHeader, errorMessage } from "../lib/api";
import { find, h } from "../lib/dom";
import { jobFeed } from "../lib/jobs";

interface Report {
  study: string;
  title: string;
  readers?: number;
  cases?: number;
  readings?: number;
  events?: number;
  notes?: string[];
}

const form = find<HTMLFormElement>("#import-study");
const [problem, button] = [find("#problem"), find<HTMLButtonElement>("button", form)];

async function importStudy(): Promise<Report> {
  const body = new FormData(form);
  const files = body.getAll("files") as File[];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (files.length > Number(form.dataset.mostFiles) || bytes > Number(form.dataset.mostBytes))
    throw new Error("These files are too many or too large. Put them in one zip.");
  const response = await fetch(location.href, { method: "POST", body, headers: csrfHeader() }).catch(() => {
    throw new Error("The files could not be sent. If you have just changed one, choose it again.");
  });
  const reply = await response.json().catch(() => null);
  if (!reply?.job) throw new Error(errorMessage(reply) ?? "The import could not start. Reload the page.");
  // The form tells of a failure, beside what must be changed.
  const hide = jobFeed().changed.on(({ id, state }) => {
    if (id === reply.job && state === "failed") sessionStorage.setItem(`dismissed-${id}`, "yes");
  });
  const job = await jobFeed().outcome<Report>(reply.job);
  hide();
  jobFeed().changed.emit(job);
  if (job.state !== "done") throw new Error(`${job.error || "It was cancelled."} Nothing was imported.`);
  return job.result;
}

function show(report: Report): void {
  const outcome = find("#outcome");
  const counts = (["readers", "cases", "readings", "events"] as const)
    .filter((name) => report[name])
    .map((name) => ` ${name[0]?.toUpperCase()}${name.slice(1)}: ${report[name]?.toLocaleString("en")}.`);
  find("p", outcome).textContent = `Imported “${report.title}”.${counts.join("")}`;
  find("ul", outcome).replaceChildren(...(report.notes ?? []).map((note) => h("li", {}, note)));
  const link = find<HTMLAnchorElement>("a", outcome);
  link.href = link.dataset.href?.replace(document.body.dataset.project ?? "", report.study) ?? "";
  [form.hidden, outcome.hidden] = [true, false];
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  [problem.hidden, button.disabled, button.ariaBusy] = [true, true, "true"];
  try {
    show(await importStudy());
  } catch (error) {
    [problem.textContent, problem.hidden] = [(error as Error).message, false];
  }
  [button.disabled, button.ariaBusy] = [false, null];
});
