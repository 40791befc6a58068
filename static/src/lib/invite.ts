import { api } from "./api";
import { find } from "./dom";
import { toast } from "./toast";

export const isLocal = (url: string) => /^(localhost|127\.|\[::1\])/.test(new URL(url).hostname);

/** Makes an invitation and shows its link in the dialog of workspace/_invitation.html. */
export async function invite(role: string): Promise<void> {
  const project = document.body.dataset.project;
  const { url } = await api<{ url: string }>("POST", `/api/projects/${project}/invitations/`, { role });
  const dialog = find<HTMLDialogElement>("#invitation");
  const link = find<HTMLInputElement>("input", dialog);
  link.value = url;
  find("[data-role]", dialog).textContent = role;
  find("[data-local]", dialog).hidden = !isLocal(url);
  find("[data-copy]", dialog).onclick = () => copy(url);
  dialog.showModal();
  link.select();
}

export async function copy(link: string): Promise<void> {
  // Browsers offer the clipboard only on HTTPS and localhost.
  if (!navigator.clipboard) return void prompt("Copy this link:", link);
  await navigator.clipboard.writeText(link);
  toast("Link copied.");
}
