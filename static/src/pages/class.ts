import { followTeacher } from "../classroom/following";
import { addControls, shareView } from "../classroom/leading";
import type { Message } from "../classroom/messages";
import { PollPanel } from "../classroom/poll";
import { Screen } from "../classroom/screen";
import { find } from "../lib/dom";
import { LiveSocket } from "../lib/socket";

const { dataset } = find("#class");
const [url, leads] = [`/api/classes/${dataset.id}/`, "leads" in dataset];
const socket = new LiveSocket<Message>(`/ws/classes/${dataset.id}/`);
const screen = new Screen();
const poll = new PollPanel(url, screen, leads);

socket.received.on((message) => {
  if (message.type !== "scene") return;
  screen.show(message);
  poll.show(message.poll);
  find("#history").textContent = message.case?.history ?? "";
  if (!leads) find("#case-title").textContent = message.case?.title ?? "Class";
});
socket.opened.on(() => {
  find("#offline").hidden = true;
});
socket.closed.on(() => {
  find("#offline").hidden = false;
});

if (leads) {
  shareView(screen, socket);
  addControls(url, socket);
} else followTeacher(screen, socket);
