// Joins the controls to the session, and starts the page.

import { byId, element } from "../../stepper/page/dom.js";
import { addressOf, readAddress } from "./address.js";
import { sentence } from "./editor.js";
import { tidy } from "./inputs.js";
import { Session } from "./session.js";

const TRAINING_STEPS = 50;
const embedded = JSON.parse(byId("data").textContent);
byId("editor").append(byId("editor-markup").content);
byId("extras").append(byId("extras-markup").content);
const session = new Session(embedded, linkedState());

function announce(text) {
  const notice = byId("notice");
  notice.textContent = text;
  setTimeout(() => notice.textContent === text && notice.replaceChildren(), 8000);
}

function linkedState() {
  try {
    return readAddress();
  } catch {
    announce("This link is damaged, perhaps cut short, so it could not be opened.");
  }
}

async function share() {
  const address = addressOf(session.shareable);
  const isLocal = location.protocol === "file:" || !embedded.python.worker;
  const page = embedded.python.worker ? "this page" : "the page that autograd-lite play -o writes";
  const reach = isLocal ? ` It works on this computer alone: for others, upload ${page}.` : "";
  try {
    await navigator.clipboard.writeText(address);
    announce(`The link to all that you see is copied.${reach}`);
  } catch {
    announce(`Copy this page's address: it holds all that you see.${reach}`);
  }
}

async function save(name) {
  byId("files").hidePopover();
  const request = { ...session.drawn, view: session.page.request, save: name };
  const { file, error } = await session.python.ask(request);
  if (error) return announce(sentence(error.cause));
  element("a", { href: URL.createObjectURL(new Blob([file])), download: name }).click();
}

function nudge(direction) {
  const cell = session.grids.selected;
  const amount = direction * byId("nudge").valueAsNumber;
  const complain = (text) => byId("warning").replaceChildren(text);
  if (!cell) return;
  if (!amount) return complain("Type how far to nudge it, such as 0.01.");
  if (cell.isClass) return complain(`${cell.label} is a class, so it has no gradient to try.`);
  session.setEntry(cell, tidy(cell.number + amount), { was: cell.number });
}

const CLICKS = {
  share,
  "quiz-me": () => {
    session.toggleQuiz();
    session.later(() => byId("quiz").scrollIntoView({ block: "nearest" }));
  },
  "nudge-down": () => session.interrupt(() => nudge(-1)),
  "nudge-up": () => session.interrupt(() => nudge(1)),
  "one-step": () => session.descend(1),
  train: () => (session.stepsLeft > 0 ? session.interrupt() : session.descend(TRAINING_STEPS)),
  undo: () => session.undo(),
};
for (const [id, action] of Object.entries(CLICKS)) byId(id).onclick = action;
for (const id of ["nudge-down", "nudge-up", "one-step", "train"]) {
  const showResults = () => byId("descent").scrollIntoView({ block: "nearest" });
  byId(id).addEventListener("click", showResults);
}
for (const button of byId("files").children) button.onclick = () => save(button.value);
byId("rate").oninput = ({ target }) =>
  session.change({ rate: target.valueAsNumber || null }, "rate");
byId("gallery").append(
  ...embedded.gallery.map((example) => {
    const onclick = () => {
      byId("gallery").hidePopover();
      session.open(example);
    };
    const formula = element("code", { ariaHidden: true }, example.formula);
    return element("button", { onclick }, element("b", {}, example.title), formula);
  }),
);

async function reportStart() {
  const status = byId("python-status");
  status.textContent = "Python is starting in your browser. You can step meanwhile.";
  try {
    await session.python.started;
    status.textContent = "";
  } catch ({ message }) {
    status.className = "bad";
    status.textContent = `Python could not be loaded (${message}). The first example still steps,
      but nothing can be changed. Check the connection, and reload.`;
    announce("Python could not be loaded, so this example cannot be changed.");
  }
}

if (embedded.python.worker) reportStart();
addEventListener("hashchange", () => {
  const linked = linkedState();
  if (linked) session.open(linked);
});
