import { api } from "../lib/api";
import { find } from "../lib/dom";
import type { LiveSocket } from "../lib/socket";
import { onPress } from "../lib/toast";
import { onPointer, sharedView, showShared } from "../viewer/following";
import { bindButton } from "../viewer/keys";
import type { Counts, Lead, Message, Scene } from "./messages";
import type { Screen } from "./screen";

const SEND_MS = 50;

/** Sends the teacher's view and pointer. After a reload, it first goes back to where the class is. */
export function shareView(screen: Screen, socket: LiveSocket<Message>): void {
  let pointer: Lead["pointer"] = [];
  let [timer, sent] = [0, ""];
  let left: Lead | null = null;
  let leading: Screen["stage"] = null;

  function send(): void {
    const { stage } = screen;
    if (!stage || stage !== leading) return;
    const message = { slide: stage.image.id, view: sharedView(stage), pointer };
    // An animation reports every frame, though its goal stays the same.
    if (JSON.stringify(message) === sent) return;
    sent = JSON.stringify(message);
    socket.send(message);
    timer = setTimeout(() => {
      timer = 0;
      send();
    }, SEND_MS);
  }
  const sendSoon = () => timer || send();

  socket.received.on((message) => {
    if (message.type === "view") left = message;
    // A server that has started again knows no view.
    if (message.type === "scene") {
      sent = "";
      sendSoon();
    }
  });
  screen.opened.on((stage) => {
    if (left?.slide === stage.image.id) showShared(stage, left.view, true);
    [left, leading, pointer] = [null, stage, []];
    stage.moved.on(sendSoon);
    onPointer(stage, (place) => {
      pointer = place;
      sendSoon();
    });
    sendSoon();
  });
}

function showCounts({ present, following, held_back, answered, asked }: Counts): void {
  const parts = [`${present} here`, `${following} following`];
  if (held_back) parts.push(`${held_back} held back by an exam or a study`);
  find("#counts").textContent =
    present || held_back ? parts.join(", ") : "Nobody yet. Trainees join from their Practice page.";
  find("#answered").textContent = `${answered} of ${asked} answered`;
  Object.assign(find("#running-poll progress"), { max: Math.max(1, asked), value: answered });
}

/** The teacher's panel: the choice of slide, the questions and the counts. */
export function addControls(url: string, socket: LiveSocket<Message>): void {
  const [slides, ask] = [find<HTMLSelectElement>("#slides"), find<HTMLFormElement>("#ask")];
  let shown = "";

  async function showSlide(): Promise<void> {
    try {
      await api("PUT", `${url}slide/`, { slide: slides.value });
    } catch (error) {
      slides.value = shown;
      throw error;
    }
  }
  const step = (by: number) => () => {
    if (!slides.options[slides.selectedIndex + by]) return;
    slides.selectedIndex += by;
    void showSlide();
  };
  function showScene({ case: current, poll }: Scene): void {
    slides.value = shown = current?.slide.id ?? "";
    find("#running-poll").hidden = !poll;
    for (const part of ["#reveal", "#answered", "#running-poll progress"]) {
      find(part).hidden = Boolean(poll?.tally);
    }
    ask.hidden = !current || Boolean(poll && !poll.tally);
  }

  slides.onchange = showSlide;
  bindButton(find("#slide-before"), step(-1));
  bindButton(find("#slide-after"), step(1));
  onPress(find("#reveal"), () => api("POST", `${url}reveal/`));
  onPress(find("#close-poll"), () => api("DELETE", `${url}poll/`));
  ask.onsubmit = async (event) => {
    event.preventDefault();
    const prompt = find<HTMLInputElement>("[name=prompt]", ask);
    await api("POST", `${url}poll/`, {
      asks: (event.submitter as HTMLButtonElement).value,
      prompt: prompt.value,
      with_reference: new FormData(ask).has("with_reference"),
    });
    prompt.value = "";
  };
  socket.received.on((message) => {
    if (message.type === "counts") showCounts(message);
    if (message.type === "scene") showScene(message);
  });
}
