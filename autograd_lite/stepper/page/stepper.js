// Replays the moments that Python recorded. No derivative is computed here.

import { connectControls, offerChoices, showProgress } from "./controls.js";
import { byId, markOnly } from "./dom.js";
import { colourGradientsLike, shrinkToFit, typeset } from "./maths.js";
import { edgesToward, showPaths } from "./paths.js";
import { Quiz } from "./quiz.js";
import { Stage } from "./stage.js";
import { reserveRoom, showWorking } from "./working.js";

const PAUSE = 1600; // milliseconds between moments in play
export const UPRIGHT = matchMedia(
  "(orientation: portrait) and ((width < 560px) or (760px <= width < 1000px))", // phone, tablet
);

export class StepperPage {
  scene = null;
  moments = []; // those of the scene that are played: all, unless one gradient is followed
  now = 0;
  follow = null;
  byNode = false;
  paths = null;
  timer = null;
  asked = 0;
  waiting = 0;

  constructor({ ask, onChange = () => {} }) {
    this.ask = ask;
    this.changed = () => this.scene && onChange(this.state);
    this.stage = new Stage(this.changed, (name) => this.openPaths(name));
    connectControls(this);
    UPRIGHT.onchange = () => this.scene && this.change({});
    addEventListener("resize", () => {
      shrinkToFit(byId("working"));
      this.stage.fitLines();
    });
  }

  get request() {
    return { level: this.scene.level, by_entry: this.scene.by_entry, upright: UPRIGHT.matches };
  }

  get stride() {
    if (this.scene.by_line) return "line";
    return this.byNode ? "node" : "edge";
  }

  get state() {
    return {
      level: this.scene.level,
      stride: this.stride,
      follow: this.follow,
      moment: this.now,
      paths: this.paths?.name ?? null,
      table: !byId("table").hidden,
      view: this.stage.viewport.state,
      quiz: this.scene.quiz ? this.quiz.state : undefined,
    };
  }

  get seed() {
    return this.moments.findIndex(({ phase }) => phase === "seed");
  }

  get gate() {
    return this.scene.quiz ? this.seed + 1 + this.quiz.gate : Infinity;
  }

  get furthest() {
    return Math.min(this.moments.length, this.gate) - 1;
  }

  get atEnd() {
    return this.now === this.moments.length - 1;
  }

  get line() {
    return this.moments[this.now]?.line ?? null;
  }

  // Draws a scene, at the place that `state` gives or else at the present one.
  async show(scene, given) {
    const state = given ?? (this.scene ? this.state : {});
    const open = !given && scene.picture === this.scene?.picture && this.paths;
    this.asked += 1;
    this.load(scene, state);
    if (open) this.drawPaths(open); // until those with the new numbers arrive
    const level = scene.levels.includes(given?.level) ? given.level : scene.level;
    const by_entry = given?.stride ? given.stride !== "line" : scene.by_entry;
    const differs =
      level !== scene.level || (by_entry !== scene.by_entry && scene.strides.length > 2);
    if (differs || scene.upright !== UPRIGHT.matches) {
      const wanted = await this.fetch({ ...this.request, level, by_entry });
      if (wanted) this.load(wanted, state);
    }
    if (Object.values(this.scene.targets).includes(state.paths))
      await this.openPaths(state.paths, false);
  }

  // The answer to a request, or nothing if it failed or a newer one has overtaken it.
  async fetch(request) {
    const ticket = ++this.asked;
    this.waiting += 1;
    document.querySelector("main").setAttribute("aria-busy", true);
    try {
      const answer = await this.ask(request);
      return ticket === this.asked ? answer : undefined;
    } catch (error) {
      byId("notice").textContent = error.message;
      this.failed = true;
    } finally {
      this.waiting -= 1;
      if (!this.waiting) document.querySelector("main").removeAttribute("aria-busy");
    }
  }

  load(scene, state) {
    const isNewPicture = ["picture", "by_line"].some((part) => scene[part] !== this.scene?.[part]);
    this.scene = scene;
    byId("quiz").hidden = !scene.quiz;
    if (scene.quiz) {
      this.quiz ??= new Quiz(byId("quiz"), {
        go: (step) => this.go(this.seed + 1 + step),
        changed: this.changed,
        typeset,
      });
      this.quiz.load(scene.quiz, state.quiz);
    }
    // A moment carries its cue: what it lights and fills in this scene's picture.
    const all = scene.moments.map((moment, k) => ({ ...moment, ...scene.cues[k] }));
    const steps = all.filter(({ phase }) => phase === "backward");
    const needed = scene.quiz ? [] : edgesToward(state.follow, steps);
    this.follow = needed.length ? state.follow : null;
    this.moments = [...all.slice(0, all.length - steps.length), ...(this.follow ? needed : steps)];
    colourGradientsLike(this.moments[this.seed].working[0][1]);
    this.byNode = state.stride === "node";
    this.stage.load(scene, state, (line) => this.goToLine(line));
    if (isNewPicture) reserveRoom(all);
    offerChoices(this);
    this.go(Math.trunc(state.moment) || 0);
  }

  // Another level, stride or followed gradient, at the same point of the pass if it has one.
  async change({ level = this.scene.level, stride, follow = this.follow }) {
    this.pause();
    const sameLevel = level === this.scene.level;
    const followsEntry = this.scene.moments.some(({ to, array }) => array && to === follow);
    stride ??= sameLevel || followsEntry ? this.stride : undefined;
    const request = { ...this.request, level, by_entry: Boolean(stride) && stride !== "line" };
    const isAtHand = sameLevel && (stride === "line") === this.scene.by_line;
    const scene =
      isAtHand && request.upright === this.scene.upright ? this.scene : await this.fetch(request);
    if (!scene) return offerChoices(this);
    const [{ at }, wasAtEnd, before] = [this.moments[this.now], this.atEnd, this.follow];
    const { moment, view, ...kept } = this.state;
    this.load(scene, { ...kept, stride, follow, view: sameLevel ? view : undefined });
    if (this.follow && this.follow !== before) this.go(this.seed);
    else if (wasAtEnd) this.go(Infinity);
    else if (isAtHand && this.follow === before) this.go(moment);
    else this.go(this.moments.findLastIndex((other) => other.at < at) + 1);
  }

  // One entry of a matrix has steps of its own only edge by edge.
  followGradient(name) {
    const hasSteps =
      !name || this.scene.moments.some(({ to, array }) => [to, array].includes(name));
    return this.change({ follow: name, stride: hasSteps ? this.stride : "edge" });
  }

  // Whether moment k carries on from the one before it, when stepping by node.
  continues(k) {
    const from = this.moments[k]?.from;
    return this.stride === "node" && Boolean(from) && from === this.moments[k - 1].from;
  }

  go(target) {
    this.now = Math.max(0, Math.min(target, this.furthest));
    const { now, moments, seed } = this;
    let first = now;
    while (this.continues(first)) first -= 1;
    const shown = moments.slice(first, now + 1);
    if (this.failed) byId("notice").textContent = "";
    this.failed = false;
    this.setPaths(null);
    document.documentElement.classList.toggle("backward", now >= seed);

    const title = moments[now].title ?? this.titleOfSteps(first, now);
    showWorking(shown, title);
    const isAsking = this.scene.quiz && this.quiz.update(now - seed - 1);
    const asked = isAsking ? moments[now + 1].home : [];
    markOnly("asked", asked);
    byId("spoken").textContent = [title, ...shown.map(({ spoken }) => spoken)].join(". ");
    showProgress(this, title);
    // These two measure the page, so they come after all else that changes it.
    this.stage.play(moments.slice(0, now + 1), shown, now ? asked : moments[1].lit);
    shrinkToFit(byId("working"));
    if (now === this.furthest) this.pause();
    this.changed();
  }

  // The steps are counted here, because following one gradient leaves some out.
  titleOfSteps(first, last) {
    const { moments, seed } = this;
    const { source, target } = moments[last];
    const total = moments.length - 1 - seed;
    if (first === last) return `Backward ${last - seed} of ${total}: from ${source} to ${target}`;
    return `Backward ${first - seed} to ${last - seed} of ${total}: from ${source}`;
  }

  // To where the line is worked out, or if the backward pass has begun, differentiated.
  goToLine(name) {
    this.pause();
    const phase = this.now < this.seed ? "forward" : "backward";
    const found = this.moments.findIndex(
      (moment) => moment.line === name && moment.phase === phase,
    );
    if (found > 0) this.step(1, found - 1);
  }

  step(direction, from = this.now) {
    if (direction > 0 && from === this.now && from + 1 === this.gate) return this.quiz.focus();
    let target = from + direction;
    while (this.continues(target + 1)) target += direction;
    this.go(target);
  }

  pause() {
    this.timer = clearInterval(this.timer);
    byId("play").textContent = "Play";
  }

  play() {
    if (this.timer || this.now + 1 === this.gate) return this.pause();
    this.timer = setInterval(() => this.step(1), PAUSE);
    byId("play").textContent = "Pause";
    if (this.atEnd) this.go(0);
    else this.step(1);
  }

  setPaths(paths) {
    const hadFocus = byId("paths").contains(document.activeElement);
    this.paths = paths;
    byId("paths").hidden = !paths;
    byId("step").hidden = Boolean(paths);
    if (hadFocus && !paths)
      (this.opener?.isConnected ? this.opener : byId("next")).focus({ preventScroll: true });
  }

  async openPaths(name, byHand = true) {
    if (!name) return this.paths && this.go(this.now);
    const paths = await this.fetch({ ...this.request, paths: name });
    if (!paths) return;
    this.drawPaths(paths);
    if (byHand) {
      this.pause();
      this.opener = document.activeElement.closest("#table button");
      byId("paths-title").focus();
    }
    this.changed();
  }

  drawPaths(paths) {
    const { name } = paths;
    // In a quiz, the paths would give a gradient away until its last step is open.
    const last = this.moments.findLastIndex(({ to }) => to === name || to === paths.quantity);
    const locked = this.gate < Infinity && (last < 0 || last >= this.gate);
    this.setPaths(paths);
    showPaths(paths, locked, (ids) => this.stage.trace(ids, name));
    byId("follow-paths").hidden = Boolean(this.scene.quiz) || last <= this.seed;
  }
}
