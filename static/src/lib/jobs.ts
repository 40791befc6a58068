import { api } from "./api";
import { h } from "./dom";
import { Signal } from "./signal";
import { LiveSocket } from "./socket";
import { onPress } from "./toast";

export interface Job<Result = unknown> {
  id: string;
  kind: string;
  title: string;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  status: string;
  progress: number;
  error: string;
  result: Result;
  finished_at: string | null;
}

const MAX_SHOWN = 4;

export const isActive = (job: Job) => job.state === "queued" || job.state === "running";

/** The project's jobs, kept up to date. */
class JobFeed {
  readonly jobs = new Map<string, Job>();
  readonly changed = new Signal<Job>();
  readonly ended = new Signal<Job>();

  constructor(project: string) {
    const socket = new LiveSocket<{ job: Job }>(`/ws/projects/${project}/`);
    socket.received.on(({ job }) => this.note(job));
    // If the connection is lost meanwhile, the socket opens again and so does this.
    socket.opened.on(() => this.catchUp(project).catch(() => {}));
  }

  private async catchUp(project: string): Promise<void> {
    const listed = await api<Job[]>("GET", `/api/projects/${project}/jobs/`);
    const madeAt = Date.parse(document.body.dataset.madeAt ?? "");
    for (const job of listed.sort((a, b) => Number(isActive(b)) - Number(isActive(a)))) {
      // A job may have ended between the making of this page and the opening of the socket.
      if (isActive(job) || this.jobs.has(job.id) || Date.parse(job.finished_at ?? "") > madeAt)
        this.note(job);
      else if (job.state === "failed") this.note(job, false);
    }
    for (const job of [...this.jobs.values()].filter(isActive)) {
      if (!listed.some(({ id }) => id === job.id)) this.note(await api("GET", `/api/jobs/${job.id}/`));
    }
  }

  note(job: Job, isNews = true): void {
    const known = this.jobs.get(job.id);
    // A response can arrive after the socket has reported the end.
    if (known && !isActive(known)) return;
    this.jobs.set(job.id, job);
    this.changed.emit(job);
    if (isNews && !isActive(job)) this.ended.emit(job);
  }

  /** Resolves when the job has ended, however it did. */
  async outcome<Result>(id: string): Promise<Job<Result>> {
    const ending = new Promise<Job>((resolve) =>
      this.changed.on((job) => job.id === id && !isActive(job) && resolve(job)),
    );
    this.note(await api("GET", `/api/jobs/${id}/`));
    const known = this.jobs.get(id);
    return (known && !isActive(known) ? known : await ending) as Job<Result>;
  }
}

let feed: JobFeed | undefined;

export function jobFeed(): JobFeed {
  feed ??= new JobFeed(document.body.dataset.project ?? "");
  return feed;
}

function jobCard(id: string, dismiss: () => void): { element: HTMLElement; show(job: Job): void } {
  const [title, status, bar] = [h("strong"), h("small"), h("progress", { ariaLabel: "Progress" })];
  const cancel = h("button", { className: "quiet small" }, "Cancel");
  const close = h("button", { className: "quiet small", onclick: dismiss }, "Dismiss");
  onPress(cancel, async () => jobFeed().note(await api("POST", `/api/jobs/${id}/cancel/`)));
  const element = h("div", {}, h("header", {}, title, cancel, close), bar, status);
  return {
    element,
    show(job) {
      element.className = `job ${job.state}`;
      title.textContent = job.title;
      status.textContent = job.status;
      bar.value = job.progress;
      bar.hidden = cancel.hidden = !isActive(job);
      close.hidden = isActive(job);
    },
  };
}

/** Shows running, waiting and newly failed jobs. */
export function showJobs(container: HTMLElement): void {
  const cards = new Map<string, ReturnType<typeof jobCard>>();
  const more = h("small", { className: "muted" });
  const rank = (job: Job) => ["running", "failed", "queued"].indexOf(job.state);
  const dismissed = (job: Job) => sessionStorage.getItem(`dismissed-${job.id}`);

  function render(): void {
    const jobs = [...jobFeed().jobs.values()].filter(
      (job) => rank(job) >= 0 && job.kind !== container.dataset.except && !dismissed(job),
    );
    const shown = jobs.sort((a, b) => rank(a) - rank(b)).slice(0, MAX_SHOWN);
    const elements = shown.map((job) => {
      const dismiss = () => {
        sessionStorage.setItem(`dismissed-${job.id}`, "yes");
        render();
      };
      const card = cards.get(job.id) ?? jobCard(job.id, dismiss);
      cards.set(job.id, card);
      card.show(job);
      return card.element;
    });
    more.textContent = jobs.length > shown.length ? "More jobs are waiting." : "";
    // Replacing a card while its button is pressed would swallow the click.
    const wanted = elements.length ? [...elements, more] : [];
    if (
      wanted.length !== container.children.length ||
      wanted.some((card, i) => container.children[i] !== card)
    ) {
      container.replaceChildren(...wanted);
    }
  }

  jobFeed().changed.on(render);
  if (container.dataset.reload) reloadAfterJobs(new RegExp(container.dataset.reload));
}

function reloadAfterJobs(kinds: RegExp): void {
  const matters = (job: Job) => kinds.test(job.kind);
  jobFeed().ended.on((ended) => {
    const inUse = document.querySelector("dialog[open], tbody [type=checkbox]:checked, input:focus");
    if (matters(ended) && !inUse && ![...jobFeed().jobs.values()].filter(matters).some(isActive))
      location.reload();
  });
}
