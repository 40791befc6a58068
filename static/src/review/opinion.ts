import { find, h, pageData, uuid } from "../lib/dom";
import { Outbox } from "../lib/outbox";
import { toast } from "../lib/toast";

const FIELDS = ["diagnosis", "scheme", "mpath_class", "confidence", "comment"] as const;
type Field = (typeof FIELDS)[number];
type Values = Partial<Record<Field, string | number | null>>;

interface OpinionData {
  values: Values;
  /** For each melanocytic diagnosis and scheme, the classes that fit. */
  classes: Record<string, Record<string, string[]>>;
  numerals: Record<string, string[]>;
}

const TYPING_PAUSE_MS = 500;

/** The expert's own diagnosis. Each change is kept in the browser until the server has it. */
export class OpinionForm {
  readonly outbox: Outbox<Values & { id: string }, unknown>;
  private readonly data = pageData<OpinionData>("opinion-data");
  private readonly state = find("#opinion-state");
  private typing = 0;

  /** With `isReference`, a new diagnosis is the caller's to report, once it is the case's too. */
  constructor(
    private readonly form: HTMLFormElement,
    url: string,
    private readonly isReference: boolean,
  ) {
    this.outbox = new Outbox(url);
    this.show(this.data.values);
    const showWaiting = () => this.show(Object.assign({}, this.data.values, ...this.outbox.pending));
    // What an earlier page could not send is newer than what the server rendered.
    const stop = this.outbox.changed.on(() => {
      stop();
      if (this.outbox.pending.length) showWaiting();
    });
    this.outbox.changed.on(() => this.showState());
    this.outbox.confirmed.on(() => this.showState("Saved"));
    this.outbox.refused.on((cause) => {
      this.state.dataset.rest = "Not saved";
      toast(`Your diagnosis could not be saved. ${cause}`, "problem");
    });
    for (const name of FIELDS) {
      if (name === "comment") this.field(name).addEventListener("change", () => this.sendComment());
      else if (name !== "diagnosis" || !isReference) this.field(name).onchange = () => this.changed(name);
    }
    this.field("comment").addEventListener("input", () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.sendComment(), TYPING_PAUSE_MS);
      this.showState();
    });
    addEventListener("beforeunload", (event) => {
      if (this.typing) event.preventDefault();
      this.sendComment();
    });
  }

  get hasDiagnosis(): boolean {
    return this.field("diagnosis").value !== "";
  }

  /** What the expert still has to decide, if anything. */
  get question(): string {
    if (this.field("mpath_class").value || this.fitting.length < 2) return "";
    return `This diagnosis can be class ${this.fitting.join(" or ")}. Please choose.`;
  }

  changed(name: Field): void {
    if (name === "diagnosis" || name === "scheme") this.showClasses();
    this.showQuestion();
    // Sending only what was edited leaves alone what another tab has saved.
    this.send(name === "confidence" ? [name] : ["diagnosis", "scheme", "mpath_class"]);
  }

  sendComment(): void {
    if (!this.typing) return;
    clearTimeout(this.typing);
    this.typing = 0;
    this.send(["comment"]);
  }

  private field(name: Field): HTMLSelectElement {
    return find(`[name=${name}]`, this.form);
  }

  private get fitting(): string[] {
    return this.data.classes[this.field("diagnosis").value]?.[this.field("scheme").value] ?? [];
  }

  private send(names: Field[]): void {
    // The form may show the reference, which has yet to become the expert's own diagnosis.
    const sent = this.isReference ? [...names, "diagnosis", "scheme", "mpath_class"] : names;
    const values = (sent as Field[]).map((name) => {
      const { value } = this.field(name);
      return [name, name === "diagnosis" || name === "confidence" ? value || null : value];
    });
    this.outbox.send({ id: uuid(), ...Object.fromEntries(values) });
  }

  private show(values: Values): void {
    for (const name of FIELDS) this.field(name).value = String(values[name] ?? "");
    this.showClasses();
    if (typeof values.mpath_class === "string") this.field("mpath_class").value = values.mpath_class;
    this.showQuestion();
  }

  private showClasses(): void {
    const applies = this.field("diagnosis").value in this.data.classes;
    find("#mpath").hidden = !applies;
    const numerals = applies ? (this.data.numerals[this.field("scheme").value] ?? []) : [];
    const classes = this.field("mpath_class");
    classes.replaceChildren(
      h("option", { value: "" }, "Choose…"),
      ...numerals.map((value) => h("option", { value }, `Class ${value}`)),
    );
    classes.value = this.fitting.length === 1 ? String(this.fitting[0]) : "";
  }

  private showQuestion(): void {
    Object.assign(find("#class-question"), { hidden: !this.question, textContent: this.question });
  }

  private showState(rest = this.state.dataset.rest ?? ""): void {
    this.state.dataset.rest = rest;
    const isWaiting = this.typing || this.outbox.pending.length;
    const waiting = this.outbox.trouble ? "Unsaved, kept in this browser" : "Saving…";
    this.state.textContent = isWaiting ? waiting : rest;
    this.state.className = /^(Unsaved|Not)/.test(this.state.textContent) ? "problem" : "muted";
  }
}
