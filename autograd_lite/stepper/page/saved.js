// Starts a saved page. It has no Python to ask, so it carries every answer, compressed.

import { byId } from "./dom.js";
import { StepperPage } from "./stepper.js";

const { scene, start, answers, fingerprint } = JSON.parse(byId("data").textContent);
const isFramed = window.parent !== window;
let unpacked;

async function unpack() {
  const bytes = Uint8Array.from(atob(answers), (letter) => letter.charCodeAt(0));
  return new Response(
    new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")),
  ).json();
}

async function ask({ level, by_entry, upright, paths }) {
  unpacked ??= unpack();
  const { parts, pictures, nodes } = await unpacked;
  const picture = (upright && pictures[`${level} upright`]) || pictures[level];
  const chosen = paths
    ? [picture.edges, new Map(nodes).get(paths)]
    : (by_entry && picture.by_entry) || picture.usual;
  return Object.assign({}, ...chosen.map((k) => parts[k]), { upright });
}

// A tab keeps the place itself. In a notebook's sandbox, notebook.js does.
function remember(state) {
  if (isFramed) return window.parent.postMessage({ state }, "*");
  try {
    sessionStorage.setItem(fingerprint, JSON.stringify(state));
  } catch {} // storage is switched off
}

function recall() {
  try {
    const isReturn = performance.getEntriesByType("navigation")[0].type !== "navigate";
    return isReturn && !isFramed ? JSON.parse(sessionStorage.getItem(fingerprint)) : null;
  } catch {}
}

let isStarted = false;
const page = new StepperPage({ ask, onChange: (state) => isStarted && remember(state) });
page.show(scene, recall() ?? start);
isStarted = true;

if (isFramed) {
  addEventListener("message", ({ source, data }) => {
    if (source === window.parent && data?.state) page.show(scene, data.state);
  });
  // Hand the notebook the keys that are its own: Escape, and those that run a cell or save.
  addEventListener(
    "keydown",
    (event) => {
      const { key, keyCode, shiftKey, ctrlKey, metaKey, altKey } = event;
      const runs = key === "Enter" && (shiftKey || ctrlKey || metaKey || altKey);
      const saves = key === "s" && (ctrlKey || metaKey);
      if (!runs && !saves && (key !== "Escape" || page.paths)) return;
      event.preventDefault();
      event.stopPropagation();
      window.parent.postMessage(
        { press: { key, keyCode, shiftKey, ctrlKey, metaKey, altKey } },
        "*",
      );
    },
    { capture: true },
  );
}
