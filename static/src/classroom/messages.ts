// What a class's socket sends.
import type { Geometry } from "geojson";
import type { SharedView } from "../viewer/following";
import type { SlideImage } from "../viewer/stage";

export type Place = [number, number];

export interface Poll {
  id: string;
  asks: "point" | "diagnosis" | "finding";
  prompt: string;
  /** A group and a name. */
  choices: [string, string][];
  mine: Place | string | null;
  /** Null until the reveal. */
  tally: { total: number; counts?: [string, number][]; points?: Place[] } | null;
  rois: { areas: { geometry: Geometry; note: string }[]; inside: number } | null;
  reference: string | null;
  /** The others were shown a reference that this person may not see yet. */
  withheld: boolean;
}

export interface Scene {
  type: "scene";
  ended: boolean;
  held_back: boolean;
  case: { title: string; history: string; slide: SlideImage } | null;
  poll: Poll | null;
}

export interface Lead {
  type: "view";
  slide: string;
  view: SharedView;
  pointer: [] | Place;
}

export type Counts = { type: "counts" } & Record<
  "present" | "following" | "held_back" | "answered" | "asked",
  number
>;

export type Message = Scene | Lead | Counts;
