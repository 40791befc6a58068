import type { Geometry } from "geojson";
import { pageData } from "../lib/dom";
import type { Overlays } from "../viewer/overlays";
import type { SlideImage } from "../viewer/stage";
import type { Stop } from "./stop";

export interface Question {
  id: string;
  kind: "diagnosis" | "find" | "outline" | "breslow" | "mitoses" | "choice";
  slide: string | null;
}

export interface Reply {
  shapes: Geometry[];
  choices: number[];
}

export interface Answer {
  diagnosis: string | null;
  confidence: number | null;
  findings: string[];
  differential: string[];
  answers: Record<string, Reply>;
}

export interface Hint {
  level: 1 | 2 | 3 | 4;
  text: string;
  asked: boolean;
  slide?: string;
  region?: Geometry;
}

export type { Stop };

/** What `tutoring.describing.describe` gives. */
export interface Attempt {
  id: string;
  course: string;
  mode: "study" | "practice" | "exam";
  track: string;
  seconds_left: number | null;
  slides: SlideImage[];
  questions: Question[];
  draft: Partial<Answer>;
  drafted: number;
  hints: Hint[];
  tissue: Record<string, Parameters<Overlays["show"]>[0]>;
  overlays: boolean;
  regions: { slide: string; geometry: Geometry; note: string; key: boolean }[];
  tour: Stop[];
  reveal: { answers: Record<string, Reply>; keys: Record<string, Geometry[]> } | null;
}

export const attempt = pageData<Attempt & { slide: string }>("attempt");
export const attemptUrl = `/api/attempts/${attempt.id}/`;
/** The slide on the screen. Each of a case's slides is a page of its own. */
export const image = attempt.slides.find(({ id }) => id === attempt.slide) as SlideImage;

export const numberOf = (slide: string) => attempt.slides.findIndex(({ id }) => id === slide) + 1;

/** Opens another slide of the case. `then` names what that page is to show. */
export function turnTo(slide: string, then: string): void {
  const query = new URLSearchParams(location.search);
  query.set("slide", String(numberOf(slide)));
  location.assign(`?${query}#${then}`);
}

/** The number after `name-`, if the page before asked for it. */
export function askedFor(name: string): number | null {
  const found = location.hash.match(`^#${name}-(\\d+)$`);
  return found && Number(found[1]);
}
