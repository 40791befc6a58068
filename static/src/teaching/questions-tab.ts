import type { Geometry } from "geojson";
import { api } from "../lib/api";
import { find, h } from "../lib/dom";
import { showProblem } from "../lib/toast";
import { paintPreview } from "../marks/tools";
import { type Editor, type Key, type Question, removeButton } from "./content";
import { describeKey, KEY_COLOUR, setKey, shapeOf } from "./keys";

/** What a new question starts with, by kind. */
export interface Defaults {
  prompts: Record<string, string>;
  tolerances: Record<string, number>;
  measured: Record<string, Key>;
}

const MOST_CHOICES = 12;

export class QuestionsTab {
  private readonly form = find<HTMLFormElement>("#question");
  private readonly adder = find<HTMLSelectElement>("#add-question");
  private draft: Question | null = null;
  private isSaving = false;

  constructor(
    private readonly editor: Editor,
    private readonly defaults: Defaults,
  ) {
    const { toolbox, stage, content } = editor;
    this.adder.onchange = () => this.edit(this.fresh(this.adder.value));
    find("#cancel-question").onclick = () => this.edit(null);
    find("#add-choice").onclick = () => this.addChoice("", false);
    find("#undo-key").onclick = () => this.draw(this.drawn.slice(0, -1));
    find("#key-from-rois").onclick = () =>
      this.draw(content.regions.filter((each) => each.slide === stage.image.id).map((each) => each.geometry));
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.save().catch(showProblem);
    };
    addEventListener("beforeunload", (event) => this.draft && event.preventDefault());
    toolbox.addUnderlay((context, pixel) => {
      for (const shape of this.drawn) paintPreview(context, pixel, shape, KEY_COLOUR, false);
    });
    toolbox.add({
      key: {
        hasBrush: false,
        preview: (context, pixel, drag) => {
          const shape = shapeOf(this.draft?.kind ?? "", drag);
          if (shape) paintPreview(context, pixel, shape, KEY_COLOUR, false);
        },
        finish: (drag) => {
          const shape = shapeOf(this.draft?.kind ?? "", drag);
          if (shape) this.draw([...this.drawn, shape]);
        },
      },
    });
    this.edit(null);
  }

  private get drawn(): Geometry[] {
    return this.draft?.slide === this.editor.stage.image.id ? this.draft.shapes : [];
  }

  private field(name: string): HTMLInputElement {
    return this.form.elements.namedItem(name) as HTMLInputElement;
  }

  private nameOf(kind: string): string {
    return [...this.adder.options].find((option) => option.value === kind)?.text ?? "";
  }

  private fresh(kind: string): Question {
    const { prompts, tolerances, measured } = this.defaults;
    return {
      ...{ kind, prompt: prompts[kind] ?? "", tolerance: tolerances[kind] ?? 0, points: 1, explanation: "" },
      ...{ choices: ["", "", ""], correct: [], slide: this.editor.stage.image.id, shapes: [], value: null },
      ...measured[kind],
    };
  }

  private edit(question: Question | null): void {
    this.draft = structuredClone(question);
    this.adder.value = "";
    this.editor.toolbox.take("move");
    find("#question-editor").hidden = !question;
    find("#question-list").hidden = Boolean(question);
    find("#questions").replaceChildren(...this.editor.content.questions.map((each) => this.rowOf(each)));
    if (!question) return;
    find("h2", this.form).textContent = this.nameOf(question.kind);
    for (const part of this.form.querySelectorAll<HTMLElement>("[data-for]")) {
      part.hidden = !part.dataset.for?.split(" ").includes(question.kind);
    }
    for (const name of ["prompt", "points", "explanation", "tolerance", "value"] as const) {
      this.field(name).value = String(question[name] ?? "");
    }
    find("#choices").replaceChildren();
    for (const [at, text] of question.choices.entries()) this.addChoice(text, question.correct.includes(at));
    find("#key-summary").textContent = describeKey(question);
    this.field("prompt").focus();
  }

  private draw(shapes: Geometry[]): void {
    if (!this.draft) return;
    setKey(this.draft, shapes, this.editor.stage.image);
    this.field("value").value = String(this.draft.value ?? "");
    find("#key-summary").textContent = describeKey(this.draft);
    this.editor.toolbox.repaint();
  }

  private addChoice(value: string, checked: boolean): void {
    const list = find("#choices");
    const name = `Choice ${list.children.length + 1}`;
    const right = h("input", { type: "checkbox", checked, ariaLabel: `${name} is right` });
    list.append(
      h("li", { className: "line" }, right, h("input", { value, maxLength: 300, ariaLabel: name })),
    );
    find("#add-choice").hidden = list.children.length >= MOST_CHOICES;
  }

  private async save(): Promise<void> {
    if (!this.draft || this.isSaving) return;
    const choices = [...find("#choices").children]
      .map((row) => ({
        text: (row.lastChild as HTMLInputElement).value.trim(),
        isRight: row.querySelector(":checked"),
      }))
      .filter((choice) => choice.text);
    const body = {
      ...this.draft,
      ...Object.fromEntries(new FormData(this.form)),
      value: this.field("value").value || null,
      tolerance: this.field("tolerance").value || 0,
      choices: choices.map((choice) => choice.text),
      correct: choices.flatMap((choice, at) => (choice.isRight ? [at] : [])),
    };
    const { id, questions } = this.editor.content;
    const [method, url] = body.id
      ? ["PUT", `/api/questions/${body.id}/`]
      : ["POST", `/api/exercises/${id}/questions/`];
    this.isSaving = true;
    const saved = await api<Question>(method, url, body).finally(() => {
      this.isSaving = false;
    });
    const at = questions.findIndex((each) => each.id === saved.id);
    questions[at < 0 ? questions.length : at] = saved;
    this.edit(null);
  }

  private rowOf(question: Question): HTMLElement {
    const name = this.nameOf(question.kind);
    const place = this.editor.place(name, question.slide, "questions", () => {
      this.edit(question);
      if (this.drawn.length) this.editor.stage.goTo({ type: "GeometryCollection", geometries: this.drawn });
    });
    const remove = removeButton(name, async () => {
      if (!confirm("Delete this question?")) return;
      await api("DELETE", `/api/questions/${question.id}/`);
      const { content } = this.editor;
      content.questions = content.questions.filter((each) => each !== question);
      this.edit(null);
    });
    const points = h(
      "span",
      { className: "badge" },
      `${question.points} point${question.points > 1 ? "s" : ""}`,
    );
    return h("li", {}, h("div", { className: "line" }, place, points, remove), question.prompt);
  }
}
