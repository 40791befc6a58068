import { ApiError, errorMessage } from "../lib/api";
import { download, find } from "../lib/dom";
import { onPress } from "../lib/toast";

/** The format form's answers, as the API takes them. */
export function exportChoices(form: HTMLFormElement): Record<string, string> {
  const data = new FormData(form);
  const [format, downsample] = [String(data.get("format")), String(data.get("downsample"))];
  return format === "mask" && downsample ? { format, downsample } : { format };
}

/** Fetches the file before saving it, so that a refusal and the export's notes can be shown. */
export function offerDownload(form: HTMLFormElement): void {
  form.onsubmit = () => false;
  onPress(find<HTMLButtonElement>("button", form), async () => {
    const response = await fetch(`${form.action}?${new URLSearchParams(exportChoices(form))}`);
    if (!response.ok) {
      const message = errorMessage(await response.json().catch(() => null));
      throw new ApiError(message ?? `The server failed (error ${response.status}).`, response.status);
    }
    const [, plain, encoded] =
      response.headers.get("Content-Disposition")?.match(/filename="(.*)"|utf-8''(.*)/) ?? [];
    download(await response.blob(), plain ?? decodeURIComponent(encoded ?? ""));
    find("[role=status]", form).textContent = JSON.parse(response.headers.get("X-Notes") ?? "[]").join(" ");
  });
}
