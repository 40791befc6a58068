import { find, h } from "../lib/dom";
import {
  onPointer,
  onSteering,
  paintPointer,
  type SharedView,
  sharedView,
  showShared,
} from "../viewer/following";
import type { Bench } from "./bench";

interface Presence {
  type: "presence" | "left";
  peer: string;
  user: string;
  view: SharedView;
  pointer: [] | [number, number];
  /** The name of the user whom they follow. */
  following: string;
  hello: boolean;
}

const SEND_MS = 50;
const HEARTBEAT_MS = 20_000;
// A background tab's timers may run only once a minute.
const GONE_MS = 90_000;
const COLOURS = ["#1f3a93", "#b3261e", "#1b6e3c", "#8a4b00", "#00697a", "#3b434d"];

const colourOf = (name: string) =>
  COLOURS[[...name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % COLOURS.length] as string;

function initials(name: string): string {
  const words = name.split(/[\s._-]+/).filter(Boolean);
  return (words.length > 1 ? words.map((word) => [...word][0]) : [...name])
    .slice(0, 2)
    .join("")
    .toUpperCase();
}

/** Who else is on this slide, their pointers, and following their view. */
export function addPresence({ stage, socket }: Bench): void {
  const me = find("#people").dataset.user;
  const peers = new Map<string, Presence & { seen: number }>();
  let leader: string | null = null;
  let pointer: Presence["pointer"] = [];
  let timer = 0;

  function send(hello = false): void {
    if (!stage.viewer.isOpen()) return;
    const following = leader && peers.get(leader)?.user;
    socket.send({ view: sharedView(stage), pointer, following, hello });
  }
  function sendSoon(): void {
    if (timer || !peers.size) return;
    timer = setTimeout(() => {
      timer = 0;
      send();
    }, SEND_MS);
  }

  function keepUp({ view, following }: Presence): void {
    // Two who follow each other would drift for ever.
    if (following !== me) showShared(stage, view);
  }
  function follow(peer: string | null): void {
    if (peer === leader) return;
    leader = peer;
    const found = peer ? peers.get(peer) : undefined;
    find("#following").hidden = !found;
    find("#following span").textContent = found?.user ?? "";
    if (found) keepUp(found);
    showPeople();
    sendSoon();
  }
  function showPeople(): void {
    const buttons = [...peers.values()].map(({ peer, user }) => {
      const title = `Follow ${user}`;
      const onclick = () => follow(leader === peer ? null : peer);
      const button = h(
        "button",
        { title, ariaLabel: title, ariaPressed: String(leader === peer), onclick },
        initials(user),
      );
      button.style.background = colourOf(user);
      return button;
    });
    find("#people").replaceChildren(...buttons);
  }
  function remove(peer: string): void {
    if (leader === peer) follow(null);
    if (peers.delete(peer)) showPeople();
    repaint();
  }

  const repaint = stage.addLayer((context) => {
    for (const { user, pointer } of peers.values())
      if (pointer.length) paintPointer(context, pointer, user, colourOf(user));
  });

  socket.received.on((message) => {
    const presence = message as Presence;
    if (presence.type === "left") remove(presence.peer);
    if (presence.type !== "presence") return;
    const isNew = !peers.has(presence.peer);
    peers.set(presence.peer, { ...presence, seen: performance.now() });
    if (isNew) showPeople();
    if (presence.hello) sendSoon();
    if (presence.peer === leader) keepUp(presence);
    repaint();
  });
  socket.opened.on(() => {
    for (const peer of [...peers.keys()]) remove(peer);
    send(true);
  });
  void stage.opened.then(() => send(true));
  setInterval(() => {
    send();
    for (const { peer, seen } of peers.values()) if (performance.now() - seen > GONE_MS) remove(peer);
  }, HEARTBEAT_MS);

  stage.moved.on(sendSoon);
  onPointer(stage, (place) => {
    pointer = place;
    sendSoon();
  });
  onSteering(() => follow(null));
  find("#following button").onclick = () => follow(null);
}
