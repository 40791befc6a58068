import { h } from "../lib/dom";

export interface Share {
  name: string;
  colour: string;
  value: number;
}

export interface Similar {
  case: string;
  diagnosis: string;
  synthetic: boolean;
  thumbnail_url: string;
  compare_url: string;
}

/** Rounding must not turn a probability into a certainty. */
export const percent = (value: number) =>
  value >= 0.995 ? ">99%" : value < 0.005 ? "<1%" : `${Math.round(100 * value)}%`;

export function strip(shares: Share[]): HTMLElement {
  const parts = shares.map(({ colour, value }) => {
    const part = h("span");
    Object.assign(part.style, { background: colour, width: `${100 * value}%` });
    return part;
  });
  const title = shares.map(({ name, value }) => `${name}: ${percent(value)}`).join("\n");
  return h("span", { className: "strip", title }, ...parts);
}

export function bars(shares: Share[]): HTMLElement {
  const rows = shares.map((share) =>
    h("li", {}, h("span", {}, share.name), percent(share.value), strip([share])),
  );
  return h("ul", { className: "shares", ariaLabel: "Probabilities" }, ...rows);
}

export function similarCases(cases: Similar[]): HTMLElement {
  const links = cases.map((each) =>
    h(
      "a",
      { href: each.compare_url, title: `Open ${each.case} beside this slide` },
      h("img", { src: each.thumbnail_url, alt: "", width: 320, height: 320 }),
      each.diagnosis,
      h("small", { className: "muted" }, each.case, each.synthetic && ", synthetic"),
    ),
  );
  const none = "This version has predicted no diagnosed case of another patient. See the Models page.";
  return h(
    "div",
    {},
    h("h3", {}, "Similar diagnosed cases"),
    links.length ? h("div", { className: "similar" }, ...links) : h("p", { className: "muted" }, none),
  );
}
