import { api } from "../lib/api";
import { find, h } from "../lib/dom";
import { onPress, toast } from "../lib/toast";
import type { Recorder } from "../tracking/recorder";
import { outline, pathOf, ROI_COLOUR } from "../viewer/paths";
import type { Stage } from "../viewer/stage";
import { valuesOf } from "./answering";
import { type Attempt, askedFor, attempt, attemptUrl, type Hint, image, numberOf, turnTo } from "./attempt";
import { ModelSection } from "./model";

const LEVELS = { 1: "Nudge", 2: "Direction", 3: "Tissue overlay", 4: "Key region" };
const CHECK_MS = 15_000;

export function offerHints(stage: Stage, recorder: Recorder): void {
  const { hints } = attempt;
  const model = new ModelSection(stage);
  const unasked = document.querySelector<HTMLInputElement>("#unasked");
  const preference = `unasked-hints-${document.body.dataset.user}`;
  const repaint = stage.addLayer((context, pixel) => {
    for (const { slide, region } of hints) {
      if (region && slide === image.id) outline(context, pathOf(region), ROI_COLOUR, 3 * pixel);
    }
  });

  function goTo(at: number): void {
    const { slide, region } = hints[at] ?? {};
    if (slide && slide !== image.id) turnTo(slide, `hint-${at}`);
    else if (region) stage.goTo(region);
  }

  function describe({ level, text, slide }: Hint, at: number): HTMLElement {
    const where = slide === image.id ? "Take me there" : `Open slide ${numberOf(slide ?? "")}`;
    const go = slide && h("button", { className: "quiet small", onclick: () => goTo(at) }, where);
    return h("div", { className: "tip" }, h("strong", {}, LEVELS[level]), h("p", {}, text), go);
  }

  function show(): void {
    const all = hints.map(describe);
    find("#hint").replaceChildren(...all.splice(-1));
    find("#earlier-hints").hidden = !all.length;
    find("#earlier-hints div").replaceChildren(...all);
    repaint();
  }

  async function showTissue({ tissue }: Attempt): Promise<void> {
    if (tissue[image.id]?.length) await model.show(tissue[image.id]);
  }

  async function fetchHint(asked: boolean): Promise<void> {
    await recorder.flush();
    const body = { slide: image.id, findings: valuesOf("findings"), asked };
    const hint = await api<Hint | undefined>("POST", `${attemptUrl}hints/`, body);
    if (!hint) return;
    const last = hints.at(-1);
    if (last?.text === hint.text && String(last.slide) === String(hint.slide)) {
      hints.pop();
      if (asked) toast("That is all that the tutor can add for now.");
    }
    hints.push(hint);
    show();
    // The panel may be scrolled past its hints.
    if (!asked && find("#hint").getBoundingClientRect().top < 0) toast(hint.text);
    if (hint.level === 3) await showTissue(await api("GET", attemptUrl));
  }

  show();
  void showTissue(attempt);
  void stage.opened.then(() => goTo(askedFor("hint") ?? -1));
  onPress(find("#ask-hint"), () => fetchHint(true));
  if (!unasked) return;
  unasked.checked = !localStorage.getItem(preference);
  unasked.onchange = () => localStorage.setItem(preference, unasked.checked ? "" : "off");
  // Nobody asked, so nobody is told of a failure.
  setInterval(() => unasked.checked && !document.hidden && fetchHint(false).catch(() => {}), CHECK_MS);
}
