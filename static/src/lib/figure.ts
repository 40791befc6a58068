import * as Plot from "@observablehq/plot";
import { download, h } from "./dom";

/** A titled plot that can be saved as SVG. Label the marks directly: a legend would not be in the file. */
export function figure(title: string, options: Plot.PlotOptions): HTMLElement {
  const style = { fontSize: "12px", fontFamily: "system-ui, sans-serif" };
  const plot = Plot.plot({ ariaLabel: title, style, ...options, figure: false });
  plot.setAttribute("role", "img");
  const save = () => {
    const text = new XMLSerializer().serializeToString(plot);
    download(new Blob([text], { type: "image/svg+xml" }), `${title}.svg`);
  };
  const button = h("button", { className: "quiet small icon icon-download", onclick: save }, "SVG");
  button.setAttribute("aria-label", `Save “${title}” as SVG`);
  return h("figure", { className: "plot" }, h("figcaption", {}, title, button), plot);
}
