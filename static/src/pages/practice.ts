import { formatTime } from "../lib/time";

for (const time of document.querySelectorAll("time")) time.textContent = formatTime(time.dateTime);
