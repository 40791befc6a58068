import { find, h } from "../lib/dom";
import type { Point } from "../viewer/stage";
import type { Bench } from "./bench";

interface Presence {
  type: "presence" | "left";
  peer: string;
  user: string;
  /** x, y, width, height, rotation and flip. */
  view: [number, number, number, number, number, number];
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
  let pointer: Point | null = null;
  let timer = 0;

  function send(hello = false): void {
    if (!stage.viewer.isOpen()) return;
    const { x, y, scale, rotation, flipped } = stage.view(true);
    const view = [x, y, stage.screenSize.x / scale, stage.screenSize.y / scale, rotation, Number(flipped)];
    const following = leader && peers.get(leader)?.user;
    socket.send({ view, pointer: pointer ? [pointer.x, pointer.y] : [], following, hello });
  }
  function sendSoon(): void {
    if (timer || !peers.size) return;
    timer = setTimeout(() => {
      timer = 0;
      send();
    }, SEND_MS);
  }

  function keepUp({ view: [x, y, width, height, rotation, flipped], following }: Presence): void {
    // Two who follow each other would drift for ever.
    if (following === me || width <= 0 || height <= 0) return;
    const scale = Math.min(stage.screenSize.x / width, stage.screenSize.y / height);
    stage.show({ x, y, scale, rotation, flipped: flipped === 1 });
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
    for (const { user, pointer } of peers.values()) if (pointer.length) paintPointer(context, pointer, user);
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
  for (const name of ["pointermove", "pointerleave"] as const) {
    stage.element.addEventListener(name, (event) => {
      pointer = name === "pointermove" ? stage.pointAt(event) : null;
      sendSoon();
    });
  }
  for (const name of ["pointerdown", "wheel"]) find("main").addEventListener(name, () => follow(null), true);
  document.addEventListener("keydown", ({ key }) => /^(Arrow|Escape|[-+=h]$)/.test(key) && follow(null));
  find("#following button").onclick = () => follow(null);
}

function paintPointer(context: CanvasRenderingContext2D, [x, y]: number[], user: string): void {
  const tip = context.getTransform().transformPoint({ x, y });
  context.save();
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, tip.x, tip.y);
  Object.assign(context, {
    fillStyle: colourOf(user),
    strokeStyle: "#fff",
    lineWidth: 1.5,
    font: "12px system-ui",
  });
  const arrow = new Path2D("M0 0L13 6L7 8L5 14Z");
  context.stroke(arrow);
  context.fill(arrow);
  context.fillRect(10, 12, context.measureText(user).width + 10, 18);
  context.fillStyle = "#fff";
  context.fillText(user, 15, 25);
  context.restore();
}
