import type { Point } from "../viewer/stage";

/** A view in a guided tour. */
export interface Stop extends Point {
  slide: string;
  width: number;
  height: number;
  seconds: number;
  caption: string;
}
