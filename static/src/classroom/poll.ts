import { api } from "../lib/api";
import { find, h } from "../lib/dom";
import { showProblem } from "../lib/toast";
import { outline, pathOf, ROI_COLOUR } from "../viewer/paths";
import type { Point, Stage } from "../viewer/stage";
import type { Place, Poll } from "./messages";
import type { Screen } from "./screen";

const [THEIRS, MINE] = ["#00e5ff", "#ffb300"];

function paintDot(context: CanvasRenderingContext2D, [x, y]: Place, colour: string, pixel: number): void {
  context.beginPath();
  context.arc(x, y, 7 * pixel, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: colour, strokeStyle: "#000", lineWidth: 2 * pixel });
  context.fill();
  context.stroke();
}

function resultsOf({ tally, reference, rois, withheld, mine }: Poll): (Node | false)[] {
  const total = tally?.total ?? 0;
  const counts = [...(tally?.counts ?? [])];
  if (reference && !counts.some(([name]) => name === reference)) counts.push([reference, 0]);
  const rows = counts.map(([name, count]) =>
    h(
      "li",
      {},
      h(
        "span",
        {},
        `${name} `,
        name === reference && h("span", { className: "badge good" }, "Reference"),
        name === mine && h("span", { className: "badge" }, "Yours"),
      ),
      h("strong", {}, String(count)),
      h("progress", { max: Math.max(1, total), value: count, ariaHidden: "true" }),
    ),
  );
  const summary = rois
    ? `${rois.inside} of ${total} pointed inside a region of interest, drawn in yellow.`
    : `${total} answered.`;
  return [
    h("p", {}, summary, Array.isArray(mine) && " Your dot is orange."),
    rows.length > 0 && h("ul", { className: "tally" }, ...rows),
    ...(rois?.areas ?? []).map(({ note }) => Boolean(note) && h("p", { className: "muted" }, note)),
    withheld &&
      h("p", { className: "muted" }, "You have this case open in a course, so its reference is not shown."),
  ];
}

/** The question in the panel and on the slide: the way to answer it, and then everyone's answers. */
export class PollPanel {
  private poll: Poll | null = null;
  private readonly panel = find("#poll");
  private readonly status = h("p", { className: "muted", role: "status" });
  private repaint = () => {};
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly url: string,
    private readonly screen: Screen,
    private readonly leads: boolean,
  ) {
    screen.opened.on((stage) => this.addTo(stage));
  }

  show(poll: Poll | null): void {
    const stillOpen = poll && poll.id === this.poll?.id && !poll.tally;
    // The server's copy of an answer may be older than this window's.
    if (stillOpen) return;
    this.poll = poll;
    this.panel.hidden = !poll;
    this.repaint();
    find("main").classList.toggle("pointing", this.wantsPoint);
    if (!poll) return;
    const parts = poll.tally ? resultsOf(poll) : this.leads ? [] : [this.fieldFor(poll), this.status];
    this.panel.replaceChildren(h("div", {}, h("h3", {}, poll.prompt), ...parts));
    this.showStatus();
  }

  private get wantsPoint(): boolean {
    return !this.leads && this.poll?.asks === "point" && !this.poll.tally;
  }

  private showStatus(): void {
    const waiting = this.wantsPoint ? "Click or tap the place on the slide." : "Nobody sees your answer yet.";
    this.status.textContent = this.poll?.mine ? "Answer sent. You can change it until the reveal." : waiting;
  }

  private fieldFor({ asks, choices, mine }: Poll): HTMLElement {
    if (asks === "point") {
      const onclick = () => this.screen.stage && this.point(this.screen.stage.view(true));
      return h("button", { className: "wide quiet", onclick }, "Point to the middle of my view");
    }
    const groups = [...new Set(choices.map(([group]) => group))].map((label) =>
      h(
        "optgroup",
        { label },
        ...choices.filter(([group]) => group === label).map(([, name]) => new Option(name, name)),
      ),
    );
    const first = h("option", { value: "", disabled: true }, "Choose…");
    const select = h("select", { ariaLabel: "Your answer" }, first, ...groups);
    select.value = typeof mine === "string" ? mine : "";
    select.onchange = () => this.answer(select.value);
    return select;
  }

  private point({ x, y }: Point): void {
    if (this.wantsPoint) this.answer([x, y]);
  }

  /** One after another, so that the last answer given is the one that stands. */
  private answer(given: Place | string): void {
    const { poll } = this;
    if (!poll) return;
    this.status.textContent = "Sending…";
    const body = { poll: poll.id, [typeof given === "string" ? "choice" : "point"]: given };
    this.sending = this.sending.then(async () => {
      try {
        await api("PUT", `${this.url}answer/`, body);
        poll.mine = given;
      } catch (error) {
        showProblem(error);
      }
      const select = this.panel.querySelector("select");
      if (select && poll === this.poll) select.value = String(poll.mine ?? "");
      this.showStatus();
      this.repaint();
    });
  }

  private addTo(stage: Stage): void {
    stage.viewer.addHandler("canvas-click", ({ quick, position }) => {
      if (!quick) return;
      // OpenSeadragon mirrors the position on a flipped slide.
      const x = stage.view().flipped ? stage.screenSize.x - position.x : position.x;
      this.point(stage.slideToScreen().inverse().transformPoint({ x, y: position.y }));
    });
    this.repaint = stage.addLayer((context, pixel) => {
      const { rois, tally, mine } = this.poll ?? {};
      for (const { geometry } of rois?.areas ?? []) outline(context, pathOf(geometry), ROI_COLOUR, 3 * pixel);
      for (const place of tally?.points ?? []) paintDot(context, place, THEIRS, pixel);
      if (Array.isArray(mine)) paintDot(context, mine, MINE, pixel);
    });
    this.repaint();
  }
}
