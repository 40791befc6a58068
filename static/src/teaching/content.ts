import type { Geometry } from "geojson";
import { ApiError, api } from "../lib/api";
import { find, h } from "../lib/dom";
import { showProblem } from "../lib/toast";
import type { Toolbox } from "../marks/toolbox";
import type { Stop } from "../tutor/stop";
import type { Stage } from "../viewer/stage";

export interface Region {
  uid: string;
  slide: string;
  geometry: Geometry;
  note: string;
  magnification: number;
  key: boolean;
}

export type { Stop };

export interface Key {
  slide: string | null;
  value: number | null;
  shapes: Geometry[];
}

export interface Question extends Key {
  id?: string;
  kind: string;
  prompt: string;
  points: number;
  explanation: string;
  choices: string[];
  correct: number[];
  tolerance: number;
}

export interface Content {
  id: string;
  history: string;
  teaching_point: string;
  low_power: boolean;
  findings: string[];
  alternatives: { diagnosis: string; credit: number }[];
  regions: Region[];
  tour: Stop[];
  questions: Question[];
}

const TYPING_MS = 500;
const RETRY_MS = 3000;

/** A case's teaching content on the page, and the saving of it. */
export class Editor {
  private readonly unsaved = new Set<keyof Content>();
  private sending = Promise.resolve();
  private timer = 0;
  private readonly state = find("#save-state");

  constructor(
    readonly stage: Stage,
    readonly toolbox: Toolbox,
    readonly content: Content,
    /** The ids of the case's slides, in order. */
    readonly slides: string[],
  ) {
    addEventListener("beforeunload", (event) => this.isSaved || event.preventDefault());
    addEventListener("click", async (event) => {
      const link = (event.target as Element).closest("a");
      if (!link || link.download || this.isSaved) return;
      event.preventDefault();
      await this.flush();
      location.assign(link.href);
    });
  }

  get url(): string {
    return `/api/exercises/${this.content.id}/content/`;
  }

  private get isSaved(): boolean {
    return (this.state.dataset.state ?? "saved") === "saved";
  }

  changed(field: keyof Content): void {
    this.unsaved.add(field);
    this.show("saving", "Saving…");
    this.flushIn(TYPING_MS);
  }

  flush(): Promise<void> {
    this.sending = this.sending.then(() => this.send());
    return this.sending;
  }

  /** A button that goes to something on the slide, or a link to the slide that it is on. */
  place(name: string, slide: string | null, tab: string, go: () => void): HTMLElement {
    if (!slide || slide === this.stage.image.id)
      return h("button", { className: "place", onclick: go }, name);
    const number = this.slides.indexOf(slide) + 1;
    return h("a", { className: "place", href: `?slide=${number}&tab=${tab}` }, `${name}, on slide ${number}`);
  }

  private flushIn(delay: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), delay);
  }

  private async send(): Promise<void> {
    const fields = [...this.unsaved];
    if (!fields.length) return;
    this.unsaved.clear();
    try {
      await api("PATCH", this.url, Object.fromEntries(fields.map((field) => [field, this.content[field]])));
      if (!this.unsaved.size) this.show("saved", "Saved");
    } catch (error) {
      for (const field of fields) this.unsaved.add(field);
      this.show("unsaved", "Not saved");
      showProblem(error);
      if (error instanceof ApiError && (!error.status || error.status >= 500)) this.flushIn(RETRY_MS);
    }
  }

  private show(state: string, text: string): void {
    this.state.dataset.state = state;
    this.state.textContent = text;
  }
}

export const removeButton = (name: string, onclick: () => void) =>
  h("button", { type: "button", className: "icon icon-x push", ariaLabel: `Remove ${name}`, onclick });
