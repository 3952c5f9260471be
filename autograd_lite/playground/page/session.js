// Holds the state, sends it to Python when it changes, and shows the answer.

import { byId } from "../../stepper/page/dom.js";
import { StepperPage, UPRIGHT } from "../../stepper/page/stepper.js";
import { writeAddress } from "./address.js";
import { showDescent } from "./descent.js";
import { FormulaEditor, sentence } from "./editor.js";
import { InputGrids, withEntry } from "./inputs.js";
import { Python } from "./python.js";
import { answered, pictured, settled, stateOf, weightsOf, withFormula } from "./state.js";

const STEPS_PER_PICTURE = 2;
const NOTATION = "Try W x, W^T, x^2, exp, log, relu, sigmoid, tanh, softmax, sum or cross_entropy.";

export class Session {
  past = []; // earlier states, for Undo
  edit = null; // changes in a row that share this, as in a drag, are undone as one
  view = {}; // the level that the student chose, if any
  queue = Promise.resolve();
  stepsLeft = 0;

  constructor({ opening, first, upright, gallery, python }, linked) {
    this.examples = [...gallery, opening];
    this.python = new Python(python);
    this.grids = new InputGrids(this);
    this.editor = new FormulaEditor(
      (text, isAllReplaced) => this.change(withFormula(this.state, text, isAllReplaced), "formula"),
      ({ formula, values }) =>
        this.change({ formula, values: { ...this.state.values, ...values } }),
    );
    this.page = new StepperPage({
      ask: (view) => this.askForStepper(view),
      onChange: () => this.remember(),
    });

    // The first answer came with the page, so the opening example never waits for Python.
    this.state = answered(stateOf(opening), first);
    this.drawn = pictured(this.state);
    const { formula, values, quiz } = stateOf(linked ?? {});
    const isOpening = JSON.stringify({ formula, values, quiz }) === JSON.stringify(this.drawn);
    if (isOpening) this.state = answered(stateOf(linked), first);
    this.showState();
    this.editor.show(first);
    const scene = UPRIGHT.matches ? upright : first.scene;
    this.page.show(scene, isOpening ? linked.place : undefined);
    if (!isOpening || !linked.place) this.page.go(this.page.seed);
    if (linked && !isOpening) this.open(linked);
    this.past = [];
    byId("undo").ariaDisabled = true;
    this.isStarted = true;
  }

  // Runs a job after those before it, so that quick clicks and keys take effect in order.
  later(job) {
    byId("editor").ariaBusy = true;
    const queue = this.queue.then(job).catch(reportError);
    this.queue = queue;
    queue.then(() => {
      if (queue === this.queue) byId("editor").ariaBusy = false;
    });
  }

  // The same, but it does not wait for training to finish.
  interrupt(job = () => {}) {
    this.stepsLeft = 0;
    this.later(job);
  }

  // Changes that are made while Python is busy pile up, and only the last is sent.
  change(patch, edit = {}, { nudge, place } = {}) {
    const isNewEdit = edit !== this.edit;
    if (isNewEdit) byId("input-mistake").textContent = "";
    const report = isNewEdit ? {} : this.state.report; // or it would flicker during a drag
    this.checkpoint(edit);
    this.state = { ...this.state, losses: [], report, ...patch };
    this.stepsLeft = 0;
    this.showState();
    this.place = place ?? this.place;
    this.nudge = nudge;
    if (this.isQueued) return;
    this.isQueued = true;
    this.later(async () => {
      this.isQueued = false;
      const asked = this.state;
      await this.showAnswer(asked, await this.ask({ nudge: this.nudge }));
    });
  }

  checkpoint(edit) {
    if (edit !== this.edit) this.past.push(this.state);
    this.edit = edit;
  }

  undo() {
    this.interrupt(() => {
      const state = this.past.pop();
      this.edit = null;
      if (state) this.change({ ...state, quiz: this.state.quiz }, null);
    });
  }

  open(example) {
    const { place = {} } = example;
    this.view = { level: place.level, by_entry: ["edge", "node"].includes(place.stride) };
    document.body.classList.add("outdated");
    this.change(stateOf(example), {}, { place });
  }

  toggleQuiz() {
    const { quiz, losses } = this.state;
    this.change({ quiz: !quiz, losses }, this.edit, { place: {} });
  }

  setValue(name, value, edit, extras) {
    const { values, inputs } = settled(this.state, { [name]: value });
    this.change({ values, inputs }, edit, extras);
  }

  // An edit of a cell remembers the number that it `was`, so that it can be shown as a nudge.
  setEntry({ name, index }, number, edit) {
    const input = this.state.inputs.find((input) => input.name === name);
    const nudge = input.class || this.state.quiz ? undefined : { name, index, was: edit.was };
    this.setValue(name, withEntry(input.value, index, number), edit, { nudge });
  }

  // Python reads what is typed, so that a cell takes whatever a formula's values do.
  read(request, use) {
    this.interrupt(async () => {
      const { value, error } = await this.python.ask(request);
      use(value, error && sentence(error.cause));
    });
  }

  descend(steps) {
    this.later(async () => {
      const edit = {};
      this.stepsLeft = steps;
      while (this.stepsLeft > 0) {
        const asked = this.state;
        const count = Math.min(this.stepsLeft, STEPS_PER_PICTURE);
        this.stepsLeft -= count;
        const { rate, losses } = asked;
        const descend = { weights: weightsOf(asked), rate: rate ?? 0, steps: count, losses };
        const reply = await this.ask({ descend });
        if (this.state !== asked) break;
        if (reply.descend?.working.length) this.checkpoint(edit);
        if (!reply.descend || reply.descend.stopped) this.stepsLeft = 0;
        await this.showAnswer(asked, reply);
      }
      this.showState();
    });
  }

  ask(extras) {
    const { formula, values, earlier, quiz } = this.state;
    // A longer name may be the start of a word that is being typed, as `ste` is of `step`.
    const known = Object.keys(this.drawn.values).filter((name) => /^.[\d_']*$/u.test(name));
    const view = { ...this.view, upright: UPRIGHT.matches };
    return this.python.ask({ formula, values, earlier, known, quiz, view, ...extras });
  }

  // The stepper asks about the picture on show, which after a mistake is the last good one.
  async askForStepper(view) {
    if (!view.paths) this.view = view;
    const { scene, error } = await this.python.ask({ ...this.drawn, view });
    if (error) throw new Error(sentence(error.cause));
    return scene;
  }

  async showAnswer(asked, reply) {
    const isLatest = this.state === asked;
    if (isLatest) {
      this.state = answered(asked, reply);
      this.showState();
      this.editor.show(reply);
      byId("notice").textContent = reply.warning ?? "";
      document.body.classList.toggle("outdated", !reply.scene);
    }
    // An answer that a drag has overtaken is still drawn, or nothing would move until it ended.
    const { page, place } = this;
    const isNewFormula = asked.formula !== this.drawn.formula;
    if (reply.scene && (isLatest || !(place || isNewFormula))) {
      const moment = page.atEnd && !place ? Infinity : undefined;
      this.drawn = pictured(answered(asked, reply));
      this.place = undefined;
      await page.show(reply.scene, place);
      if ((place || isNewFormula) && place?.moment === undefined) page.go(moment ?? page.seed);
    }
    this.remember();
  }

  showState() {
    const { formula, inputs, quiz, rate } = this.state;
    const example = this.examples.find((example) => example.formula === formula);
    byId("heading").textContent = example?.title ?? "Your formula";
    byId("hint").textContent = example?.hint || NOTATION;
    byId("quiz-me").ariaPressed = quiz;
    byId("undo").ariaDisabled = this.past.length === 0;
    byId("train").textContent = this.stepsLeft > 0 ? "Stop" : "Train";
    if (document.activeElement !== byId("rate")) byId("rate").value = rate;
    this.editor.setText(formula);
    this.grids.show(inputs);
    showDescent(this.state, (name, isWeight) => {
      this.change({ weights: { ...this.state.weights, [name]: isWeight } });
    });
  }

  get shareable() {
    return { ...settled(this.state), place: this.place ?? this.page.state };
  }

  remember() {
    this.editor.mark(this.page.line);
    if (this.isStarted) writeAddress(this.shareable);
  }
}
