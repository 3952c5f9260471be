// The playground's state, which is replaced and never changed, so that old ones serve for Undo.

const USUALLY_DATA = /^([xytXYT][^a-z]*|target|label)$/;

const valuesOf = (inputs) => Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
const equationsOf = (formula) => formula.split(/\s*[\n;]\s*/).filter((line) => line.includes("="));

export function stateOf({ formula, values = {}, weights = {}, rate = 0.1, losses = [], quiz }) {
  return {
    formula,
    values, // the inputs that are settled; Python chooses a shape and numbers for the rest
    earlier: {}, // values that other formulas had, which Python tries first
    inputs: [], // all the inputs, as Python last listed them
    weights, // true or false for each name that the student has ticked or cleared
    rate,
    losses, // of the present run of gradient descent
    report: {}, // on its last step, or on the last nudge
    quiz: Boolean(quiz),
  };
}

// The x of a wholly new formula need not be the vector that it was in the last one.
export function withFormula(state, formula, isAllReplaced) {
  const old = equationsOf(state.formula);
  if (!isAllReplaced || equationsOf(formula).some((line) => old.includes(line))) return { formula };
  return { formula, values: {}, earlier: { ...state.earlier, ...state.values }, weights: {} };
}

// Once the student has touched one number, all those on show are theirs, and keep their shapes.
export function settled(state, changes = {}) {
  const values = { ...valuesOf(state.inputs), ...state.values, ...changes };
  const inputs = state.inputs.map((input) => ({ ...input, value: values[input.name] }));
  return { ...state, values, inputs };
}

export function answered(state, { inputs = state.inputs, scene, descend, nudge }) {
  if (descend) {
    return { ...state, inputs, values: valuesOf(inputs), losses: descend.losses, report: descend };
  }
  if (!scene) return { ...state, inputs };
  const earlier = { ...state.earlier, ...state.values };
  const kept = inputs.filter(({ name }) => Object.hasOwn(state.values, name));
  const report = nudge ? { nudge } : state.report;
  return { ...state, inputs, values: valuesOf(kept), earlier, report };
}

// The request that gives this state's picture again.
export const pictured = ({ formula, inputs, quiz }) => ({
  formula,
  values: valuesOf(inputs),
  quiz,
});

export function weightsOf({ inputs, weights }) {
  const names = inputs.filter((input) => !input.class).map(({ name }) => name);
  const isAllData = names.every((name) => USUALLY_DATA.test(name));
  const isWeight = (name) =>
    Object.hasOwn(weights, name) ? weights[name] : isAllData || !USUALLY_DATA.test(name);
  return names.filter(isWeight);
}
