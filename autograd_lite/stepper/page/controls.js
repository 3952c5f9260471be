// The buttons, menus, slider and keys.

import { byId, element } from "./dom.js";

const LEVEL_NAMES = { neuron: "Neurons", layer: "Layers", line: "Lines", op: "Operations" };
const HAS_OWN_KEYS =
  "input:not(#slider), textarea, select, dialog, [contenteditable], [role=slider]";

export function connectControls(page) {
  const { viewport } = page.stage;
  const byHand = (move) => () => {
    page.pause();
    move();
  };
  const actions = {
    back: byHand(() => page.step(-1)),
    next: byHand(() => page.step(1)),
    play: () => page.play(),
    "zoom-in": () => viewport.magnify(1.3),
    "zoom-out": () => viewport.magnify(1 / 1.3),
    "zoom-fit": () => viewport.fit(),
    "close-paths": () => page.go(page.now),
    "follow-paths": () => page.followGradient(page.paths.name),
    "toggle-table": () => {
      page.stage.showTable(byId("table").hidden);
      page.changed();
    },
    fullscreen: () =>
      document.fullscreenElement
        ? document.exitFullscreen()
        : document.documentElement.requestFullscreen(),
  };
  const keys = {
    ArrowLeft: actions.back,
    ArrowRight: actions.next,
    PageUp: actions.back, // what a presenter's clicker sends
    PageDown: actions.next,
    Home: byHand(() => page.go(0)),
    End: byHand(() => page.go(Infinity)),
    " ": actions.play,
    "+": actions["zoom-in"],
    "=": actions["zoom-in"],
    "-": actions["zoom-out"],
    0: actions["zoom-fit"],
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("fullscreen").hidden = !document.fullscreenEnabled;
  byId("slider").oninput = byHand(() => page.go(byId("slider").valueAsNumber));
  byId("stride").onchange = () => page.change({ stride: byId("stride").value });
  byId("follow").onchange = () => page.followGradient(byId("follow").value || null);

  // Space presses a button that was reached by keyboard. After a click, it plays.
  let isPointing = false;
  addEventListener("pointerdown", () => {
    isPointing = true;
  });
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Tab") isPointing = false;
    if (!page.scene || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const isPressing = key === " " && !isPointing && target.matches("button, summary");
    const isMenu = isPointing && target.matches("#tools select") && /^(Arrow[LR]|Page)/.test(key);
    const isTaken = isPressing || target.closest(`${HAS_OWN_KEYS}, #editor, #extras`);
    const action = key === "Escape" && page.paths ? actions["close-paths"] : keys[key];
    if (!action || (isTaken && !isMenu)) return;
    event.preventDefault();
    if (key === " " && target.matches("button")) byId("play").focus(); // or Firefox presses it too
    action();
  });
  byId("play").onkeyup = (event) => event.key === " " && isPointing && event.preventDefault();
}

export function offerChoices(page) {
  const { scene, follow, stride } = page;
  byId("heading").textContent ||= `Backpropagation from ${scene.root}`;
  byId("key-gradient").textContent = `gradient of ${scene.root}`;

  const levels = scene.levels.length > 1 ? scene.levels : [];
  const offered = [...byId("levels").children].map((button) => button.value);
  if (offered.join() !== levels.join()) {
    const button = (level) =>
      element(
        "button",
        { value: level, onclick: () => page.change({ level }) },
        LEVEL_NAMES[level],
      );
    byId("levels").replaceChildren(...levels.map(button));
  }
  for (const button of byId("levels").children) button.ariaPressed = button.value === scene.level;

  const derivative = (name) => `∂${scene.root}/∂${name}`;
  const gradients = new Map(scene.gradients);
  if (follow && !gradients.has(follow)) {
    gradients.set(follow, page.moments.findLast(({ to }) => to === follow)?.target ?? follow);
  }
  const options = [...gradients].map(([name, shown]) => new Option(derivative(shown), name));
  const everything = new Option(
    scene.is_partial ? derivative(scene.moments.at(-1).target) : "all gradients",
    "",
  );
  byId("follow").replaceChildren(everything, ...options);
  byId("follow").value = follow ?? "";
  byId("follow").parentNode.hidden = Boolean(scene.quiz);
  byId("stride").replaceChildren(...scene.strides.map((name) => new Option(name)));
  byId("stride").value = stride;
  byId("stride").parentNode.hidden = scene.strides.length < 2;
}

export function showProgress(page, title) {
  const last = page.moments.length - 1;
  Object.assign(byId("slider"), { max: last, value: page.now, ariaValueText: title });
  byId("track").style.setProperty("--forward", `${(100 * (page.seed - 0.5)) / last}%`);
  byId("track").style.setProperty("--played", `${(100 * page.now) / last}%`);
  byId("back").ariaDisabled = page.now === 0;
  byId("next").ariaDisabled = page.atEnd;
  // Another level's picture would show what the quiz has yet to ask.
  for (const button of byId("levels").children) button.disabled = page.gate < Infinity;
}
