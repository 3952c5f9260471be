// Predict, then reveal. Python has worked out which numbers are right, close or known mistakes;
// this reads the student's numbers and looks them up.

import { readAnswer } from "./answers.js";
import { element } from "./dom.js";

const OUTCOMES = ["first", "later", "revealed"];

// As in practice/tolerance.py.
function inWindow(number, [low, high, grid]) {
  const isOnGrid = !grid || Math.abs(number / grid - Math.round(number / grid)) < 1e-7;
  return low <= number && number <= high && isOnGrid;
}

function isWrittenFor(number, exact, tolerance) {
  const gap = Math.abs(number - exact);
  const rounds = (unit) =>
    inWindow(number, [exact - unit / 2 - 1e-12, exact + unit / 2 + 1e-12, unit]);
  return gap <= Math.abs(exact) * (tolerance + 1e-12) || [1e-2, 1e-3, 1e-4].some(rounds);
}

export class Quiz {
  settled = []; // for each question so far, its outcome and the numbers that were accepted
  tries = 0;

  constructor(panel, page) {
    this.page = page;
    this.prompt = element("span", { id: "question" });
    this.cells = element("span", { id: "cells" });
    this.score = element("p", { id: "score", tabIndex: -1 });
    this.feedback = element("p", { id: "feedback", role: "status" });
    // The second click of a double click would land on the next question.
    const button = (id, text, action) =>
      element("button", { id, onclick: (event) => event.detail > 1 || action() }, text);
    const check = button("check", "Check", () => this.check());
    check.className = "primary";
    const reveal = button("reveal", "Reveal", () => this.reveal());
    this.form = element(
      "div",
      { id: "asking" },
      this.prompt,
      this.cells,
      element("span", {}, check, reveal),
    );
    this.start = button("start", "Go to the question", () => this.resume());
    this.again = button("again", "Start again", () => this.restart());
    this.cells.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      if (!event.repeat) this.check();
    };
    panel.append(this.form, this.start, this.again, this.score, this.feedback);
  }

  load({ questions, rules, id }, state) {
    const isSame = id === this.id;
    Object.assign(this, { questions, rules, id });
    const fits = (item, k) =>
      OUTCOMES.includes(item?.outcome) &&
      Array.isArray(item.numbers) &&
      item.numbers.filter(Number.isFinite).length === questions[k]?.answer.length;
    const isUsable = state?.id === id && Array.isArray(state.settled) && state.settled.every(fits);
    const before = this.settled.length;
    this.settled = isUsable ? state.settled : [];
    this.tries = isUsable && state.tries > 0 ? 1 : 0;
    if (isSame && before === this.settled.length) return; // keep what is half typed
    this.say("");
    this.ask();
  }

  get state() {
    return { id: this.id, settled: [...this.settled], tries: this.tries };
  }

  get question() {
    return this.questions[this.settled.length];
  }

  get gate() {
    return this.question?.step ?? Infinity;
  }

  get inputs() {
    return [...this.cells.children];
  }

  update(step) {
    const { question, settled, questions } = this;
    this.form.hidden = !question || step < -1;
    this.start.hidden = !question || step >= -1;
    this.again.hidden = Boolean(question);
    const [first, later, revealed] = OUTCOMES.map(
      (o) => settled.filter((s) => s.outcome === o).length,
    );
    this.score.textContent = question
      ? `Question ${settled.length + 1} of ${questions.length}, ${first} right the first time. ` +
        "Answer within 1%: three significant digits are enough."
      : `Score: ${first} of ${questions.length} right the first time, ` +
        `${later} on another try, ${revealed} revealed.`;
    return step + 1 === this.gate;
  }

  focus() {
    const target = this.question
      ? (this.inputs.find((x) => !x.value) ?? this.inputs[0])
      : this.score;
    target.focus();
  }

  // Lays out an input for each entry. The first stays, so that a phone keeps its keyboard open.
  ask() {
    if (!this.question) return;
    const { name, maths, shape, answer } = this.question;
    this.prompt.replaceChildren(this.page.typeset(maths), " =");
    this.cells.style.setProperty("--columns", shape[1] ?? 1);
    for (const extra of this.inputs.slice(1)) extra.remove();
    answer.forEach((_, k) => {
      const input =
        this.inputs[k] ?? this.cells.appendChild(element("input", { id: `answer${k || ""}` }));
      Object.assign(input, {
        value: "",
        autocomplete: "off",
        autocapitalize: "off",
        spellcheck: false,
      });
      input.enterKeyHint = k + 1 < answer.length ? "next" : "go";
      input.ariaLabel = shape.length ? `${name}, entry ${this.place(k)}` : name;
      input.ariaInvalid = null;
    });
  }

  place(k) {
    const columns = this.question.shape[1];
    return columns ? `(${Math.floor(k / columns) + 1}, ${(k % columns) + 1})` : `${k + 1}`;
  }

  say(text, tone = "") {
    this.feedback.textContent = text;
    this.feedback.className = tone;
  }

  // As `check` would, given the earlier answers too.
  grade(number, k) {
    const { right, rounded, weights } = this.question.entries[k];
    if (right.some((range) => inWindow(number, range))) return "right";
    if (rounded.some((range) => inWindow(number, range))) return number ? "close" : "zero";
    let carried = this.question.answer[k];
    for (const [q, entry, weight] of weights) {
      carried += (this.settled[q].numbers[entry] - this.questions[q].answer[entry]) * weight;
    }
    return number && isWrittenFor(number, carried, this.rules.tolerance) ? "close" : "wrong";
  }

  check() {
    const { question, rules, inputs } = this;
    if (inputs.some((input) => !input.value.trim())) return this.focus();
    const read = inputs.map((input) => readAnswer(input.value, rules));
    const unread = read.findIndex(({ number }) => number === undefined);
    if (unread >= 0) {
      const { problem } = read[unread];
      this.say(problem ? `${rules.unreadable}: ${problem}.` : "Type a number, or press Reveal.");
      return this.retry([unread]);
    }
    const numbers = read.map(({ number }) => number);
    const grades = numbers.map((number, k) => this.grade(number, k));
    const missed = [...grades.keys()].filter((k) => ["wrong", "zero"].includes(grades[k]));
    const typed = inputs.length > 1 ? "" : ` ${inputs[0].value.trim()}`;
    if (!missed.length) {
      const verdict = grades.includes("close")
        ? `≈ ${rules.close}`
        : `✓ Right${typed && ":"}${typed}.`;
      return this.settle(this.tries ? "later" : "first", numbers, verdict, "good");
    }
    const gives = ({ answer }) =>
      answer.every(
        (x, k) => isWrittenFor(numbers[k], x, rules.match) || numbers[k] === +x.toPrecision(2),
      );
    const why = grades.includes("wrong")
      ? (question.mistakes.find(gives)?.message ?? rules.unknown)
      : rules.notZero;
    const places = missed.map((k) => this.place(k)).join(", ");
    const where =
      missed.length === inputs.length
        ? "No entry is right yet"
        : `Wrong at ${missed.length > 1 ? "entries" : "entry"} ${places}`;
    this.say(`✗ ${typed ? `Not${typed}` : where}. ${why}`, "bad");
    this.tries = 1;
    this.page.changed();
    this.retry(missed);
  }

  retry(indices) {
    for (const [k, input] of this.inputs.entries()) input.ariaInvalid = indices.includes(k) || null;
    this.inputs[indices[0]].focus();
    this.inputs[indices[0]].select();
  }

  reveal() {
    this.settle("revealed", this.question.answer, "Revealed.");
  }

  // Shows this gradient's working, and leaves it on show while the next one is asked for.
  settle(outcome, numbers, verdict, tone) {
    const { step, name } = this.question;
    this.settled.push({ outcome, numbers });
    this.tries = 0;
    this.say(`${verdict} The working for ${name} is above.`, tone);
    this.ask();
    this.page.go(step);
    this.focus();
  }

  resume() {
    this.page.go(this.gate - 1);
    this.focus();
  }

  restart() {
    this.settled = [];
    this.say("");
    this.ask();
    this.page.go(-1);
    this.focus();
  }
}
