import { api } from "../lib/api";
import { find } from "../lib/dom";
import { showProblem } from "../lib/toast";
import { companions, painters } from "../marks/painters";
import { toPoint } from "../marks/vertices";
import { COLOURS, captionAbove, paintBreslow, paintMargin } from "../skin/painting";
import { showResults } from "../skin/results";
import { breslowTool, marginTool, mitosisTool } from "../skin/tools";
import type { Values } from "../skin/values";
import { outline, partsOf, pathOf } from "../viewer/paths";
import type { SlideImage } from "../viewer/stage";
import type { Bench } from "./bench";
import { showTab } from "./tabs";

const SETTLE_MS = 150;

export function addMeasurements(bench: Bench): void {
  const { stage, store, socket, labels, toolbox } = bench;
  const section = find("#measurements");
  const url = section.dataset.url ?? "";
  const fields = [...section.querySelectorAll<HTMLInputElement>("[data-finding]")];
  let values: Values | null = null;
  /** The scale and the refusals that the shapes were last painted with. */
  let paintedWith = JSON.stringify([stage.image.mpp, []]);
  let [isOpen, asked, timer] = [false, 0, 0];

  function show(latest: Values): void {
    values = latest;
    showResults(bench, latest);
    for (const field of fields) {
      const { value, by } = latest.findings[field.name] ?? {};
      if (field.type === "checkbox") field.checked = Boolean(value);
      else field.value = value ?? "";
      field.title = by ? `Stated by ${by}` : "";
    }
    companions.changed.emit();
    const looks = JSON.stringify([stage.image.mpp, latest.problems]);
    if (looks !== paintedWith) labels.displayChanged.emit();
    paintedWith = looks;
  }

  /** Only the latest answer is shown. Until it comes, the old values are marked as out of date. */
  async function ask(method: string, body?: unknown): Promise<void> {
    const turn = ++asked;
    const answer = await api<Values>(method, url, body);
    if (turn !== asked) return;
    show(answer);
    section.dataset.stale = String(store.outbox.pending.length > 0);
  }

  function refresh(): void {
    section.dataset.stale = "true";
    clearTimeout(timer);
    if (isOpen && !store.outbox.pending.length)
      timer = setTimeout(() => ask("GET").catch(() => {}), SETTLE_MS);
  }

  /** The slide may have been calibrated in another tab. */
  async function refreshScale(): Promise<void> {
    const image = await api<SlideImage>("GET", `/api/slides/${stage.image.id}/`).catch(() => stage.image);
    stage.image.mpp = image.mpp;
    find("#needs-scale").hidden = Boolean(image.mpp);
    refresh();
  }

  new IntersectionObserver((entries) => {
    isOpen = !find("#tab-diagnose").hidden;
    if (entries.at(-1)?.isIntersecting) void refreshScale();
    companions.changed.emit();
  }).observe(find("#tab-diagnose"));
  addEventListener("focus", () => isOpen && refreshScale());
  store.changed.on(refresh);
  socket.opened.on(refresh);
  socket.received.on(({ type }) => type === "findings" && refresh());
  for (const field of fields) {
    field.onchange = async () => {
      const value = field.type === "checkbox" ? field.checked && "yes" : field.value;
      // A closed menu would swallow the tools' keys.
      field.blur();
      await ask("PATCH", { [field.name]: value || null }).catch((error) => {
        showProblem(error);
        if (values) show(values);
      });
    };
  }

  const isRefused = (id: string) =>
    Boolean(values?.problems.some(({ shape, needs_scale }) => shape === id && !needs_scale));
  for (const [kind, paint] of [["breslow", paintBreslow] as const, ["margin", paintMargin] as const]) {
    painters.set(kind, (context, pixel, shape) =>
      paint(context, pixel, shape, stage.image.mpp, isOpen && isRefused(shape.id)),
    );
  }
  companions.painters.push((context, pixel) => {
    const count = values?.counts.find(({ slide }) => slide === stage.image.id);
    if (!isOpen || !count?.region) return;
    outline(context, pathOf(count.region), COLOURS.hotSpot, 2 * pixel);
    const highest = partsOf(count.region)
      .flat()
      .map(toPoint)
      .reduce((a, b) => (b.y < a.y ? b : a));
    captionAbove(context, pixel, highest, `Mitoses: ${count.text}`);
  });

  addTools(bench);
  if (new URLSearchParams(location.search).has("measure")) showTab("diagnose");
  toolbox.refresh();
}

function addTools(bench: Bench): void {
  const { toolbox } = bench;
  const involved = find<HTMLInputElement>("#involved");
  const which = find<HTMLSelectElement>("#which-margin");
  which.onchange = () => {
    // What was said of one margin must not carry over to the next.
    involved.checked = false;
    which.blur();
    toolbox.refresh();
  };
  const tools = {
    breslow: breslowTool(bench),
    margin: marginTool(bench, () => {
      const [margin, disease] = which.value.split(" ");
      return { margin, disease, involved: involved.checked };
    }),
    mitosis: mitosisTool(bench),
  };
  for (const tool of Object.values(tools)) {
    tool.taken = () => {
      showTab("diagnose");
      requestAnimationFrame(() => find("#measurements").scrollIntoView({ block: "nearest" }));
    };
  }
  toolbox.add(tools);
  toolbox.changed.on(() => {
    for (const options of document.querySelectorAll<HTMLElement>("#measurements [data-options]")) {
      options.hidden = options.dataset.options !== toolbox.name;
      options.dataset.step = toolbox.draft ? "2" : "1";
    }
  });
}
