// The teacher's regions with their notes, and the tour.
import { find, h } from "../lib/dom";
import { showRois } from "../tracking/rois";
import { activate } from "../viewer/controls";
import type { Stage } from "../viewer/stage";
import { askedFor, attempt, image, numberOf, turnTo } from "./attempt";

// Long enough to read a caption.
const SECONDS_A_WORD = 0.4;
const LEAST_SECONDS = 1.5;

/** Outlines them on every stage, and goes to them on the first. */
export function showRegions(stage: Stage, ...others: Stage[]): void {
  const { regions, slides } = attempt;
  const here = regions.filter(({ slide }) => slide === image.id).map(({ geometry }) => geometry);
  for (const each of [stage, ...others]) showRois(each, here, find("#show-rois"));
  function goTo(at: number): void {
    const region = regions[at];
    activate(stage);
    if (region?.slide === image.id) stage.goTo(region.geometry);
    else if (region) turnTo(region.slide, `region-${at}`);
  }
  const rows = regions.map(({ slide, note, key }, at) => {
    const name = `${key ? "Key region" : "Region"} ${at + 1}${slides.length > 1 ? `, slide ${numberOf(slide)}` : ""}`;
    const button = h("button", { className: "quiet small", onclick: () => goTo(at) }, name);
    return h("li", {}, button, note && h("p", {}, note));
  });
  find("#region-notes").replaceChildren(...rows);
  void stage.opened.then(() => goTo(askedFor("region") ?? -1));
}

export function offerTour(stage: Stage): void {
  const stops = attempt.tour.filter(({ slide }) => numberOf(slide));
  if (!stops.length) return;
  const play = find("#tour-play");
  let [at, timer] = [-1, 0];

  function go(to: number, playing: boolean): void {
    const stop = stops[to];
    clearTimeout(timer);
    timer = 0;
    if (stop && stop.slide !== image.id) turnTo(stop.slide, `${playing ? "tour" : "stop"}-${to}`);
    else if (stop) {
      at = to;
      activate(stage);
      stage.fit(false, [stop.x - stop.width / 2, stop.y - stop.height / 2, stop.width, stop.height]);
      find("#tour-place").textContent = `${at + 1} of ${stops.length}`;
      find("#tour-caption").textContent = stop.caption;
      const seconds = Math.max(stop.seconds, LEAST_SECONDS, SECONDS_A_WORD * stop.caption.split(" ").length);
      if (playing) timer = setTimeout(() => go(at + 1, true), 1000 * seconds);
    }
    play.textContent = timer ? "Pause" : "Play";
  }

  play.onclick = () => (timer ? go(-1, false) : go((at + 1) % stops.length, true));
  find("#tour-back").onclick = () => go(Math.max(0, at - 1), false);
  find("#tour-on").onclick = () => go(at + 1, false);
  // Whoever takes the slide keeps it.
  for (const name of ["pointerdown", "wheel"])
    stage.element.addEventListener(name, () => go(-1, false), true);
  void stage.opened.then(() => {
    find("#tour").hidden = false;
    go(askedFor("tour") ?? askedFor("stop") ?? -1, askedFor("tour") !== null);
  });
}
