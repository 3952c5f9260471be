// Shows a nudge, and gradient descent: the weights, the loss curve and a step's arithmetic.

import { byId, element } from "../../stepper/page/dom.js";
import { weightsOf } from "./state.js";

function showRows(table, pairs) {
  const rows = pairs.map(([heading, text]) =>
    element("tr", {}, element("th", { scope: "row" }, heading), element("td", {}, text)),
  );
  table.tBodies[0].replaceChildren(...rows);
  table.hidden = rows.length === 0;
}

function showWeights(state, onTick) {
  const choices = state.inputs.filter((input) => !input.class);
  const list = byId("weights");
  const names = JSON.stringify(choices.map(({ name }) => name));
  if (list.dataset.names !== names) {
    list.dataset.names = names;
    const labels = choices.map(({ name, label }) => {
      const onchange = ({ target }) => onTick(name, target.checked);
      const ariaLabel = `${name} is a weight`;
      const box = element("input", { type: "checkbox", value: name, ariaLabel, onchange });
      return element("label", {}, box, element("i", {}, label));
    });
    list.replaceChildren(...labels);
  }
  const weights = weightsOf(state);
  for (const box of list.querySelectorAll("input")) box.checked = weights.includes(box.value);
}

function showCurve(losses) {
  const steps = losses.length - 1;
  byId("curve").hidden = steps < 1;
  if (steps < 1) return;
  byId("curve").classList.toggle("one-step", steps === 1);
  const [low, high] = [Math.min(0, ...losses), Math.max(...losses)];
  const points = losses.map((loss, k) => [
    (100 * k) / Math.max(steps, 5),
    (100 * (high - loss)) / (high - low || 1),
  ]);
  byId("curve-line").setAttribute("points", points.join(" "));
  const [from, to] = [losses[0], losses[steps]].map((loss) => Number(loss.toPrecision(4)));
  byId("progress").textContent = `Loss ${from} → ${to} in ${steps} step${steps > 1 ? "s" : ""}`;
}

export function showDescent(state, onTick) {
  const { warning = "", working = [], nudge = [] } = state.report;
  showWeights(state, onTick);
  showCurve(state.losses);
  byId("warning").textContent = warning;
  showRows(byId("nudge-result"), nudge);
  showRows(byId("arithmetic"), working);
}
