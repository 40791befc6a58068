import { type DetailedError, Upload } from "tus-js-client";
import { api, csrfHeader, errorMessage } from "../lib/api";
import { h, uuid } from "../lib/dom";
import { type Job, jobFeed } from "../lib/jobs";

export interface Picked {
  file: File;
  path: string;
}

interface Added {
  slides: { id: string; name: string }[];
  already_there: number;
  problems: string[];
}

// Django drops a request that is cut, so a piece is the most that a cut can cost.
const CHUNK_BYTES = 8 * 2 ** 20;
const RETRY_DELAYS = [0, 1000, 3000, ...Array(120).fill(5000)];
const NEEDS_COMPANIONS = /\.(mrxs|vms|vmu)$/i;
// DICOM files often have no suffix, or are named after a dotted identifier.
const MAY_BE_DICOM = /(\.(dcm|dicom|\d+)|(^|\/)[^./]+)$/i;
const CLUTTER = /(^|\/)(\.[^/]*|thumbs\.db|desktop\.ini)$/i;
const endpoint = `/api/projects/${document.body.dataset.project}/uploads/`;

let queue = Promise.resolve();
let unfinished = 0;
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

export async function droppedFiles(transfer: DataTransfer): Promise<Picked[]> {
  async function walk(entry: FileSystemEntry): Promise<Picked[]> {
    if (entry.isFile) {
      const file = await new Promise<File>((ok, fail) => (entry as FileSystemFileEntry).file(ok, fail));
      return [{ file, path: entry.fullPath.slice(1) }];
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const found: Picked[] = [];
    // Each call gives at most a hundred entries.
    for (;;) {
      const entries = await new Promise<FileSystemEntry[]>((ok, fail) => reader.readEntries(ok, fail));
      if (!entries.length) return found;
      for (const child of entries) found.push(...(await walk(child)));
    }
  }
  const items = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? walk(entry) : file ? [{ file, path: file.name }] : [];
  });
  return (await Promise.all(items)).flat();
}

/** Files that make up one slide travel together. Every other file is added as soon as it arrives. */
function group(files: Picked[]): Picked[][] {
  const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
  const paths = files.map(({ path }) => path).filter((path) => NEEDS_COMPANIONS.test(path));
  const stems = new Set(
    paths.map((path) => (/mrxs$/i.test(path) ? `${path.slice(0, -5)}/` : folderOf(path))),
  );
  const groups = new Map<string, Picked[]>();
  for (const picked of files) {
    const own = `${picked.path.replace(/\.mrxs$/i, "")}/`;
    const folder = folderOf(picked.path);
    const key =
      [own, folder].find((stem) => stems.has(stem)) ??
      (MAY_BE_DICOM.test(picked.path) ? folder : picked.path);
    groups.set(key, [...(groups.get(key) ?? []), picked]);
  }
  return [...groups.values()];
}

export function uploadAll(files: Picked[], list: HTMLElement): void {
  for (const members of group(files.filter(({ path }) => !CLUTTER.test(path)))) {
    const row = new Row(members);
    list.append(row.element);
    unfinished++;
    queue = queue.then(async () => {
      await row.send().then((job) => void row.follow(job), row.fail);
      unfinished--;
    });
  }
}

class Row {
  readonly element: HTMLElement;
  private readonly bar: HTMLProgressElement;
  private readonly status = h("small", {}, "Waiting");
  private readonly cancel = h("button", { className: "quiet small" }, "Cancel");
  private readonly stop = new AbortController();

  constructor(private readonly files: Picked[]) {
    const main = files.find(({ path }) => NEEDS_COMPANIONS.test(path)) ?? files[0];
    const title = `${main?.path}${files.length > 1 ? ` and ${files.length - 1} more files` : ""}`;
    const max = files.reduce((sum, { file }) => sum + file.size, 0) || 1;
    this.bar = h("progress", { max, value: 0, ariaLabel: "Progress" });
    this.cancel.onclick = () => {
      this.stop.abort(new Error("Cancelled."));
      this.fail(this.stop.signal.reason);
    };
    const header = h("header", {}, h("strong", {}, title), this.cancel);
    this.element = h("div", { className: "job" }, header, this.bar, this.status);
  }

  /** Returns the id of the job that adds the slide. */
  async send(): Promise<string> {
    const [first] = this.files;
    if (first && this.files.length === 1) return this.sendFile(first, 0);
    // Remembered, so that dropping the same folder again carries on.
    const key = `batch:${endpoint}:${first?.path}:${this.bar.max}`;
    const batch = localStorage.getItem(key) ?? uuid();
    localStorage.setItem(key, batch);
    let before = 0;
    for (const picked of this.files) {
      await this.sendFile(picked, before, batch);
      before += picked.file.size;
    }
    const job = await api<Job>("POST", `${endpoint}finish/`, { batch });
    for (const stored of Object.keys(localStorage))
      if (stored.includes(batch)) localStorage.removeItem(stored);
    localStorage.removeItem(key);
    return job.id;
  }

  private async sendFile({ file, path }: Picked, before: number, batch?: string): Promise<string> {
    const { promise, resolve, reject } = Promise.withResolvers<string>();
    let since: { time: number; sent: number } | undefined;
    const upload = new Upload(file, {
      endpoint,
      chunkSize: CHUNK_BYTES,
      retryDelays: RETRY_DELAYS,
      headers: csrfHeader(),
      metadata: batch ? { filename: path, batch } : { filename: file.name },
      fingerprint: async () =>
        [document.body.dataset.user, endpoint, batch, path, file.size, file.lastModified].join(),
      removeFingerprintOnSuccess: !batch,
      onShouldRetry: (error) => {
        const status = error.originalResponse?.getStatus() ?? 0;
        this.status.textContent = "The connection was cut. Trying again…";
        return [0, 409, 502, 503, 504].includes(status);
      },
      onProgress: (sent) => {
        since ??= { time: performance.now(), sent };
        this.showProgress(before + sent, (sent - since.sent) / (performance.now() - since.time));
      },
      onSuccess: ({ lastResponse }) => resolve(lastResponse.getHeader("Upload-Job") ?? ""),
      onError: (error) => reject(new Error(causeOf(error as DetailedError))),
    });
    const [earlier] = await upload.findPreviousUploads();
    if (earlier) upload.resumeFromPreviousUpload(earlier);
    this.stop.signal.throwIfAborted();
    this.stop.signal.onabort = () => {
      void upload.abort(true);
      reject(this.stop.signal.reason);
    };
    upload.start();
    return promise;
  }

  private showProgress(sent: number, bytesPerMs: number): void {
    const seconds = (this.bar.max - sent) / bytesPerMs / 1000;
    const left = seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
    const megabytes = (bytes: number) => Math.round(bytes / 1e6).toLocaleString();
    this.bar.value = sent;
    this.status.textContent = `${megabytes(sent)} of ${megabytes(this.bar.max)} MB${bytesPerMs ? `, about ${left} left` : ""}`;
  }

  async follow(id: string): Promise<void> {
    this.cancel.hidden = true;
    this.bar.removeAttribute("value");
    this.status.textContent = "Opening the slide and finding tissue…";
    const job = await jobFeed().outcome<Added>(id);
    if (job.state !== "done") return this.fail(new Error(job.status));
    const { slides, problems, already_there } = job.result;
    this.bar.hidden = true;
    this.status.replaceChildren(
      already_there === slides.length ? "Already in this project. " : "Added. ",
      ...slides.slice(0, 20).map(({ id, name }) => h("a", { href: `/slides/${id}/` }, `Open ${name}`)),
      ...problems.map((problem) => h("p", { className: "problem" }, `Not added: ${problem}`)),
    );
  }

  fail = (error: Error): void => {
    this.element.classList.add("failed");
    this.bar.hidden = this.cancel.hidden = true;
    this.status.textContent = error.message;
  };
}

function causeOf(error: DetailedError): string {
  const response = error.originalResponse;
  if (response?.getHeader("Content-Type") === "application/json") {
    return errorMessage(JSON.parse(response.getBody() || "null")) ?? error.message;
  }
  if (response?.getStatus() === 413)
    return "A proxy in front of the server refuses pieces of 8 MB. Tell your IT staff.";
  return "The upload was cut. Add the same file again and it carries on where it stopped.";
}
