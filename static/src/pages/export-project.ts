import { exportChoices } from "../exchange/download";
import { api } from "../lib/api";
import { find } from "../lib/dom";
import { type Job, jobFeed } from "../lib/jobs";
import { onPress } from "../lib/toast";

const form = find<HTMLFormElement>("#export");
const link = find<HTMLAnchorElement>("#exported");

form.onsubmit = () => false;
onPress(find<HTMLButtonElement>("button", form), async () => {
  link.hidden = true;
  const { id } = await api<Job>("POST", form.action, exportChoices(form));
  const job = await jobFeed().outcome<{ url: string }>(id);
  if (job.state !== "done") return;
  Object.assign(link, { href: job.result.url, download: "", hidden: false }).click();
});
