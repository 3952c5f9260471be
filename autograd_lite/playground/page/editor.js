// The formula's text box. A copy of the text lies behind it, to mark a line or a mistake.

import { byId, element } from "../../stepper/page/dom.js";

export const sentence = (text) => (/[.?]$/.test(text) ? text : `${text}.`);

export class FormulaEditor {
  // onEdit(text, isAllReplaced) follows typing. onNewInputs({formula, values}) adds inputs.
  constructor(onEdit, onNewInputs) {
    this.onNewInputs = onNewInputs;
    this.box = byId("formula");
    this.onEdit = onEdit;
    this.lines = [];
    this.error = null;
    let isAllReplaced = false;
    this.box.addEventListener("beforeinput", () => {
      isAllReplaced =
        this.box.selectionEnd - this.box.selectionStart >= this.box.value.trim().length;
    });
    this.box.oninput = () => {
      this.forgetMarks();
      onEdit(this.box.value, isAllReplaced);
    };
  }

  setText(text) {
    if (text === this.box.value) return;
    this.box.value = text;
    this.forgetMarks();
  }

  forgetMarks() {
    this.lines = [];
    this.error = null;
    this.mark(null);
    byId("fixes").replaceChildren();
  }

  // Python counts a text's characters, and JavaScript its UTF-16 units.
  cut({ start, end }) {
    const characters = [...this.box.value];
    return [[0, start], [start, end], [end]].map((span) => characters.slice(...span).join(""));
  }

  show({ lines = [], error = null, lifted }) {
    this.lines = lines;
    this.error = error;
    this.box.setAttribute("aria-invalid", Boolean(error));
    byId("mistake").textContent = error ? sentence(error.cause) : "";
    const fixes = (error?.replacements ?? []).map((replacement) => {
      const onclick = () => {
        const [before, , after] = this.cut(error);
        this.setText(before + replacement + after);
        this.onEdit(this.box.value, false);
        this.box.focus();
      };
      return element("button", { onclick }, "Write ", element("code", {}, replacement));
    });
    const name = error?.replacements?.length ? this.cut(error)[1] : "";
    if (/^\p{L}\w+$/u.test(name) && name === error.replacements[0].replaceAll(" ", "")) {
      const onclick = () => this.onNewInputs({ formula: this.box.value, values: { [name]: 1 } });
      fixes.push(element("button", { onclick }, "It is one name"));
    }
    if (lifted) {
      const names = Object.keys(lifted.values).join(", ");
      const onclick = () => this.onNewInputs(lifted);
      fixes.push(element("button", { onclick }, `Move ${names} to the inputs`));
    }
    byId("fixes").replaceChildren(...fixes);
    // On a phone the message may lie under the buttons. In a long text, the caret matters more.
    const isShort = this.box.offsetHeight < innerHeight / 3;
    if (error && isShort && document.activeElement === this.box) {
      byId("fixes").scrollIntoView({ block: "nearest" });
    }
  }

  mark(lineName) {
    const line = lineName && this.lines.find(({ name }) => name === lineName);
    const span = this.error ?? line;
    const behind = byId("formula-marks");
    if (span?.start === undefined) return behind.replaceChildren(`${this.box.value}\n`);
    const [before, marked, after] = this.cut(span);
    const className = this.error ? "mistaken" : "current";
    behind.replaceChildren(before, element("mark", { className }, marked), `${after}\n`);
  }
}
