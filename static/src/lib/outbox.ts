import { createStore, del, set, values } from "idb-keyval";
import { ApiError, api } from "./api";
import { drawnIn, offerRescue } from "./rescue";
import { Signal } from "./signal";
import { showProblem } from "./toast";

interface Letter<Body> {
  key: string;
  url: string;
  body: Body;
  order: number;
  /** Why the server refused it. It is kept for the shapes in it, and not sent again. */
  refusal?: string;
}

const RETRY_MS = 2000;
// A connection that dies silently would otherwise hold up all that follows for many minutes.
const TIMEOUT_MS = 60_000;
const CONFLICT =
  "Some of your edits met someone else's. Nothing drawn was lost: the slide's history marks them.";
const servedUrls = new Set<string>();
const offered = new Set<string>();
// Each user has their own store, so that one never sends another's work from a shared computer.
const store = createStore(`skinapp-${document.body.dataset.user}`, "outbox");
const JOURNAL = `outbox-${document.body.dataset.user}-`;

/** A reload drops a database write that is still on its way, so localStorage holds the letter until then. */
async function keep(letter: Letter<unknown>): Promise<void> {
  try {
    localStorage.setItem(JOURNAL + letter.key, JSON.stringify(letter));
  } catch {
    // It takes only a few megabytes. The database has room.
  }
  await set(letter.key, letter, store);
  localStorage.removeItem(JOURNAL + letter.key);
}

async function keptLetters<Body>(): Promise<Letter<Body>[]> {
  const interrupted = Object.entries(localStorage).filter(([key]) => key.startsWith(JOURNAL));
  await Promise.all(interrupted.map(([, letter]) => keep(JSON.parse(letter))));
  return values(store);
}

/**
 * Posts bodies to one URL, in order, keeping each in the browser until the server confirms it.
 * A body may be sent twice, so the server must know it by its id.
 */
export class Outbox<Body extends { id: string }, Reply> {
  readonly changed = new Signal();
  readonly confirmed = new Signal<Reply>();
  readonly refused = new Signal<string>();
  /** The id of the body that was refused. */
  readonly dropped = new Signal<string>();
  readonly restored: Promise<void>;
  /** Why sending fails at present. */
  trouble: string | null = null;
  private letters: Letter<Body>[] = [];
  private sending: Promise<void> | null = null;
  private retry = 0;

  constructor(private readonly url: string) {
    servedUrls.add(url);
    this.restored = keptLetters<Body>()
      .then((kept) => {
        const earlier = kept.filter(
          ({ url, key, refusal }) => url === this.url && !refusal && !this.letters.some((l) => l.key === key),
        );
        this.letters.unshift(...earlier.sort((a, b) => a.order - b.order));
        this.changed.emit();
      })
      .catch(showProblem);
    void this.flush();
    addEventListener("online", () => this.flush());
  }

  get pending(): Body[] {
    return this.letters.map((letter) => letter.body);
  }

  send(body: Body): void {
    const order = Math.max(Date.now(), (this.letters.at(-1)?.order ?? 0) + 1);
    const letter = { key: body.id, url: this.url, body, order };
    this.letters.push(letter);
    keep(letter).catch(showProblem);
    this.changed.emit();
    void this.flush();
  }

  /** Resolves when everything has been sent, or sending has failed for now. */
  flush(): Promise<void> {
    this.sending ??= this.restored.then(() => this.drain());
    return this.sending;
  }

  private async drain(): Promise<void> {
    clearTimeout(this.retry);
    for (let letter = this.letters[0]; letter; letter = this.letters[0]) {
      try {
        const reply = await api<Reply>("POST", this.url, letter.body, {
          signal: AbortSignal.timeout(TIMEOUT_MS),
        });
        this.settle(letter);
        this.confirmed.emit(reply);
      } catch (error) {
        if (await isRefusal(error)) {
          // Sending it again would not help, and would hold up all that follows.
          this.refuse(letter, (error as Error).message);
        } else {
          this.trouble = (error as Error).message;
          this.retry = setTimeout(() => this.flush(), RETRY_MS);
          break;
        }
      } finally {
        this.changed.emit();
      }
    }
    this.sending = null;
  }

  private refuse(letter: Letter<Body>, refusal: string): void {
    if (drawnIn(letter.body).length) letter.refusal = refusal;
    this.settle(letter);
    this.dropped.emit(letter.key);
    if (letter.refusal) showRefused(letter);
    else this.refused.emit(refusal);
  }

  private settle(letter: Letter<Body>): void {
    this.trouble = null;
    this.letters = this.letters.filter((other) => other !== letter);
    (letter.refusal ? set(letter.key, letter, store) : del(letter.key, store)).catch(showProblem);
  }
}

async function isRefusal(error: unknown): Promise<boolean> {
  const status = error instanceof ApiError && error.status;
  // Someone who is signed out is allowed only small bodies, and may send this one after signing in.
  return status === 400 || (status === 413 && Boolean(await api("GET", "/api/projects/").catch(() => null)));
}

function showRefused({ key, url, body, refusal = "" }: Letter<{ id: string }>): void {
  if (!offered.has(key)) offerRescue(url, body, refusal, () => del(key, store).catch(showProblem));
  offered.add(key);
}

/** Sends what pages that are now closed left behind. */
export async function sendLeftovers(): Promise<void> {
  const letters = await keptLetters<{ id: string }>();
  for (const letter of letters) if (letter.refusal) showRefused(letter);
  for (const url of new Set(letters.map((letter) => letter.url))) {
    if (servedUrls.has(url)) continue;
    const outbox = new Outbox<{ id: string }, { conflicts?: unknown[] } | undefined>(url);
    outbox.refused.on(showProblem);
    outbox.confirmed.on((reply) => reply?.conflicts?.length && showProblem(CONFLICT));
  }
}
