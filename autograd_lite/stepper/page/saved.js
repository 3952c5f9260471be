// Starts a saved page. It has no Python to ask, so it carries every answer.

import { byId } from "./dom.js";
import { StepperPage } from "./stepper.js";

const saved = JSON.parse(byId("data").textContent);
const isFramed = window.parent !== window;
let unpacked;

async function unpack() {
  const bytes = Uint8Array.from(atob(saved.packed), (letter) => letter.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return [...saved.plain, ...(await new Response(stream).json())];
}

async function ask({ level, by_entry, upright, paths }) {
  const picture = (upright && saved.pictures[`${level} upright`]) || saved.pictures[level];
  const scene = by_entry ? picture.by_entry : picture.usual;
  const places = paths ? [...picture.edges, ...new Map(saved.nodes).get(paths)] : scene;
  if (places.some((k) => k >= saved.plain.length)) unpacked ??= unpack();
  const parts = (await unpacked) ?? saved.plain;
  return Object.assign({}, ...places.map((k) => parts[k]), { upright, levels: saved.levels });
}

// A tab keeps the place itself. For a notebook's sandbox, notebook.js does.
function remember(state) {
  if (isFramed) return window.parent.postMessage({ state }, "*");
  try {
    sessionStorage.setItem(saved.fingerprint, JSON.stringify(state));
  } catch {} // storage is switched off
}

function recall() {
  try {
    const isReturn = performance.getEntriesByType("navigation")[0].type !== "navigate";
    return isReturn && !isFramed ? JSON.parse(sessionStorage.getItem(saved.fingerprint)) : null;
  } catch {}
}

// Escape, and the keys that run a cell or save, are the notebook's.
function passToNotebook(event) {
  const { key, keyCode, shiftKey, ctrlKey, metaKey, altKey } = event;
  const runs = key === "Enter" && (shiftKey || ctrlKey || metaKey || altKey);
  const saves = key === "s" && (ctrlKey || metaKey);
  if (!runs && !saves && (key !== "Escape" || page.paths)) return;
  event.preventDefault();
  event.stopPropagation();
  window.parent.postMessage({ press: { key, keyCode, shiftKey, ctrlKey, metaKey, altKey } }, "*");
}

let isStarted = false;
const page = new StepperPage({ ask, onChange: (state) => isStarted && remember(state) });
const opening = await page.fetch(saved.first);
await page.show(opening, recall() ?? { moment: saved.moment });
isStarted = true;

if (isFramed) {
  addEventListener("keydown", passToNotebook, { capture: true });
  addEventListener("message", ({ source, data }) => {
    if (source === window.parent && data?.state) page.show(opening, data.state);
  });
  window.parent.postMessage({ isReady: true }, "*");
}
