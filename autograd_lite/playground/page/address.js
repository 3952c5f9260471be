// The whole state lives in the address, after the #, which a browser sends to no server.

const isObject = (value) => value?.constructor === Object;

// A link may hold anything, so each field is checked. Python checks the values.
const ADDRESS_FIELDS = {
  values: isObject,
  weights: isObject,
  rate: (rate) => Number.isFinite(rate) || rate === null,
  losses: (losses) => losses.length < 10000 && losses.every(Number.isFinite),
  quiz: (quiz) => typeof quiz === "boolean",
  place: isObject,
};

// The state in the address, or null if there is none. It throws if the link is damaged.
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (!fields.has("formula")) return null;
  const state = { formula: fields.get("formula") };
  for (const [name, isValid] of Object.entries(ADDRESS_FIELDS)) {
    if (!fields.has(name)) continue;
    state[name] = JSON.parse(fields.get(name));
    if (!isValid(state[name])) throw new TypeError(name);
  }
  return state;
}

export function addressOf(state) {
  const fields = new URLSearchParams({ formula: state.formula });
  for (const name of Object.keys(ADDRESS_FIELDS)) {
    if (state[name] !== undefined) fields.set(name, JSON.stringify(state[name]));
  }
  return new URL(`#${fields}`, location.href).href;
}

// Browsers refuse more than about three changes of address a second over a long stretch, as in
// a drag. So a burst is written at once, and what follows it is written a little later.
const ADDRESS_BURST = 20;
let addressWrites = 0;
let unwritten = null;

export function writeAddress(state) {
  unwritten = addressOf(state);
  if (unwritten === location.href) unwritten = null;
  if (!unwritten || addressWrites >= ADDRESS_BURST) return;
  history.replaceState(null, "", unwritten);
  unwritten = null;
  addressWrites += 1;
}

setInterval(() => {
  if (unwritten) history.replaceState(null, "", unwritten);
  else addressWrites = Math.max(0, addressWrites - 1);
  unwritten = null;
}, 400);
