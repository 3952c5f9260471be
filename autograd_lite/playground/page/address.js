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

// Browsers refuse a long run of quick changes of address, as in a drag. So a short burst is
// written at once, and after that the latest address is written at intervals.
const ADDRESS_BURST = 40;
let recentWrites = 0;
let unwritten = null;

function flushAddress() {
  try {
    history.replaceState(null, "", unwritten);
    unwritten = null;
  } catch {} // Safari's limit is lower still, and the next interval tries again
}

export function writeAddress(state) {
  const address = addressOf(state);
  unwritten = address === location.href ? null : address;
  if (!unwritten || recentWrites >= ADDRESS_BURST) return;
  recentWrites += 1;
  flushAddress();
}

setInterval(() => {
  if (unwritten) flushAddress();
  else recentWrites = Math.max(0, recentWrites - 1);
}, 100);
