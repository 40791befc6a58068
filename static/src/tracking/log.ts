export type Position = [
  x: number,
  y: number,
  width: number,
  height: number,
  rotation: number,
  flipped: number,
  windowWidth: number,
  pixelRatio: number,
];

// Well under the rest that makes a view on the server, so that a movement never looks like one.
const SAMPLE_MS = 100;

const round = (value: number) => Math.round(value * 100) / 100;

/** The events that wait to be sent: about ten for each second of movement, and always its exact end. */
export class EventLog {
  private events: number[][] = [];
  private last: Position | null = null;

  /** Less than half a screen pixel is the rounding of an animation, and no move. */
  differsFrom(position: Position): boolean {
    const slack = position[2] / position[6] / 2;
    return !this.last?.every((was, at) => Math.abs(was - (position[at] ?? 0)) <= (at < 4 ? slack : 0.005));
  }

  add(time: number, position: Position, visible: boolean): void {
    if (this.differsFrom(position)) this.last = position;
    const event = [time, ...(this.last ?? position), Number(visible)].map(round);
    const [before, latest] = [this.events.at(-2), this.events.at(-1)];
    const alike = before?.at(-1) === event.at(-1) && latest?.at(-1) === event.at(-1);
    if (alike && time - (before?.[0] ?? 0) < SAMPLE_MS) this.events.pop();
    this.events.push(event);
  }

  take(): number[][] {
    return this.events.splice(0);
  }
}
