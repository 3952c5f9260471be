// What stays on show from moment to moment: the lines, the picture and the table.

import { byId, element, markOnly, scrollWithin } from "./dom.js";
import { shrinkToFit, typeset } from "./maths.js";
import { Viewport } from "./viewport.js";

// A slot is a number in the picture or a cell of the table.
function fill(slot, [text, state, shade]) {
  slot.dataset.state = state;
  slot.style.setProperty("--shade", shade);
  const label = slot instanceof SVGElement ? slot.querySelector("text") : slot;
  if (label && label.textContent !== text) label.textContent = text;
}

export class Stage {
  drawn = {};

  // `choose` is given the name of what was clicked, if it has one.
  constructor(onChange, choose) {
    this.viewport = new Viewport(byId("picture"), onChange);
    byId("rows").onclick = ({ target }) =>
      target.closest("button") && choose(target.closest("button").value);
    byId("picture").onclick = ({ target }) => {
      if (this.viewport.dragged < 6) choose(this.scene.targets[target.closest(".target")?.id]);
    };
  }

  // Only what differs from the last scene is built again.
  load(scene, state, goToLine) {
    this.scene = scene;
    const isNew = (part) => {
      const before = this.drawn[part];
      this.drawn[part] = JSON.stringify(scene[part]);
      return before !== this.drawn[part];
    };
    this.viewport.state = state.view;
    if (isNew("picture")) {
      byId("picture").innerHTML = scene.picture;
      this.viewport.attach();
    }
    markOnly("target", Object.keys(scene.targets));
    if (isNew("lines")) {
      const buttons = scene.lines.map(({ name, maths, spoken }) =>
        element(
          "button",
          { value: name, title: spoken, onclick: () => goToLine(name) },
          typeset(maths),
        ),
      );
      byId("lines").replaceChildren(
        ...buttons.map((button) => element("li", {}, button, element("p"))),
      );
      this.fitLines();
    }
    if (isNew("rows")) {
      const withPaths = new Set(Object.values(scene.targets));
      const rows = scene.rows.map(([name, shown], k) => {
        const label = withPaths.has(name) ? element("button", { value: name }, shown) : shown;
        const cells = ["value", "gradient", "state"].map((id) =>
          element("td", { id: `${id}-${k}` }),
        );
        return element("tr", {}, element("th", { scope: "row" }, label), ...cells);
      });
      byId("rows").replaceChildren(...rows);
    }
    this.showTable(state.table === true);
  }

  fitLines() {
    byId("lines").querySelectorAll("button, p").forEach(shrinkToFit);
  }

  showTable(isShown) {
    byId("table").hidden = !isShown;
    byId("toggle-table").setAttribute("aria-pressed", isShown);
    scrollWithin(byId("table"), byId("rows").querySelector(".changed"));
  }

  // Fills the slots as the `past` moments leave them, and lights those that are `shown`.
  // The parts that are `coming` next are kept in sight too.
  play(past, shown, coming) {
    const fills = Object.assign({}, this.scene.opening, ...past.map((moment) => moment.fills));
    for (const [id, content] of Object.entries(fills)) fill(byId(id), content);
    markOnly(
      "changed",
      shown.flatMap((moment) => Object.keys(moment.fills)),
    );
    const lit = shown.flatMap((moment) => moment.lit);
    const { line, home } = shown.at(-1);
    this.light(lit, false);
    this.markLines(line, this.scene.by_line ? past.filter(({ from }) => from) : []);
    const edge = this.scene.by_line ? [] : lit.slice(0, 1);
    const results = Object.keys(shown.at(-1).fills).filter((id) => home.includes(id));
    this.viewport.keepInSight([...coming, ...edge, ...results, ...home, ...lit].map(byId));
    for (const box of ["lines", "side"])
      scrollWithin(byId(box), byId("lines").querySelector("li:has([aria-current])"));
    scrollWithin(byId("table"), byId("rows").querySelector(".changed"));
  }

  // Under each line stand the rules that its steps have given so far.
  markLines(current, steps) {
    for (const button of byId("lines").querySelectorAll("button")) {
      if (button.value === current) button.setAttribute("aria-current", "step");
      else button.removeAttribute("aria-current");
      const own = steps.filter(({ line }) => line === button.value);
      const rules = button.nextElementSibling;
      const key = own.map(({ working }) => working[0][1]).join();
      if (rules.key === key) continue;
      rules.key = key;
      rules.replaceChildren(...own.map(({ working }) => typeset(working[0][1])));
      shrinkToFit(rules);
    }
  }

  // Lights some paths, and fades the rest of the picture.
  trace(ids, name) {
    const start = Object.keys(this.scene.targets).filter((id) => this.scene.targets[id] === name);
    markOnly("changed", []);
    this.light(ids.length ? ids : start, true);
    this.viewport.keepInSight(start.map(byId));
  }

  light(ids, isAlone) {
    markOnly("lit", ids);
    this.viewport.svg.classList.toggle("dimmed", isAlone);
  }
}
