// Replays the moments that Python recorded. No derivative is computed here.

const data = JSON.parse(byId("data").textContent);
const { moments } = data;
const picture = byId("picture");
const view = makeView(picture);
const firstStep = moments.findIndex((moment) => moment.phase === "seed") + 1;
const quiz = data.quiz && makeQuiz(data.quiz, firstStep, go);
const PAUSE = 1400; // milliseconds between moments in play
let now = 0;
let timer = null;

// A slot is a line of the picture or a cell of the table. These are their opening texts.
for (const part of picture.querySelectorAll(".node, .edge")) {
  part.querySelectorAll("text").forEach((text, row) => (text.id = `${part.id}-${row}`));
}
for (const label of picture.querySelectorAll(".edge text")) {
  label.setAttribute("x", Number(label.getAttribute("x")) + 4); // the middle of its "?"
  label.setAttribute("text-anchor", "middle");
}
const opening = new Map(
  moments.flatMap((m) => m.changes).map(([id]) => [id, [byId(id).textContent, "unknown"]]),
);

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.append(text, ...children);
  return made;
}

function mark(name, ids) {
  for (const marked of document.querySelectorAll(`.${name}`)) marked.classList.remove(name);
  for (const id of ids) byId(id)?.classList.add(name);
}

function fill(slot, text, style) {
  if (slot.textContent === text) return;
  slot.textContent = text;
  slot.setAttribute("class", style);
  if (slot instanceof SVGElement) {
    const [colour, face] = data.styles[style];
    slot.setAttribute("fill", colour);
    slot.setAttribute("font-weight", face === "b" ? "bold" : "normal");
    slot.setAttribute("font-style", face === "i" ? "italic" : "normal");
    slot.parentNode.classList.toggle("off", style === "off");
  }
}

const byNode = () => byId("stride").value === "node";
const furthest = () => Math.min(moments.length, quiz ? quiz.gate() : Infinity) - 1;
const boxesOf = (node) => Object.keys(data.rows).filter((id) => data.rows[id].includes(node));

// The moments on show: the present one, or by node all of its node's steps so far.
function present() {
  let first = now;
  while (byNode() && moments[first].sameNode) first -= 1;
  return moments.slice(first, now + 1);
}

function showWorking(shown) {
  const working = byId("working");
  const cells = shown.flatMap((moment) => moment.working).map(([, maths]) => `<div>${maths}</div>`);
  working.innerHTML = cells.join("");
  working.prepend(...shown[0].working.map(([heading]) => element("small", heading)));
  const more = shown.length > 1 ? `, and ${shown.length - 1} more of its edges` : "";
  byId("title").textContent = shown[0].title + more;
  byId("explanation").classList.toggle("by-node", byNode());
  // A long rule shrinks a little before it scrolls.
  for (const shrink of [1, 0.9, 0.8, 0.7]) {
    working.style.setProperty("--shrink", shrink);
    if (working.scrollWidth <= working.clientWidth) break;
  }
}

function go(target) {
  now = Math.max(0, Math.min(target, furthest()));
  const texts = new Map(opening);
  for (const { changes } of moments.slice(0, now + 1)) {
    for (const [id, ...line] of changes) texts.set(id, line);
  }
  for (const [id, line] of texts) fill(byId(id), ...line);

  const shown = present();
  const { node, lit } = moments[now];
  byId("paths").hidden = true;
  picture.className = now >= firstStep - 1 ? "backward" : "";
  mark("lit", shown.flatMap((moment) => [...moment.lit, `row-${moment.node}`]));
  mark("changed", shown.flatMap((moment) => moment.changes.map(([id]) => id)));
  const asked = quiz?.update(now) ? boxesOf(moments[now + 1].node) : [];
  mark("asked", asked);
  showWorking(shown);
  view.follow(byId(asked[0] ?? boxesOf(node)[0] ?? lit[0] ?? "b0"));
  const row = byId(`row-${node}`);
  if (row) row.closest("aside").scrollTop = row.offsetTop - row.closest("aside").clientHeight / 2;

  byId("spoken").textContent = shown.map((moment) => moment.spoken).join(". ");
  byId("slider").value = now;
  byId("slider").setAttribute("aria-valuetext", moments[now].title);
  byId("back").setAttribute("aria-disabled", now === 0);
  byId("next").setAttribute("aria-disabled", now === moments.length - 1);
  if (now === furthest()) pause();
}

function step(direction) {
  if (direction > 0 && now === furthest() && quiz) byId("answer").focus();
  let target = now + direction;
  while (byNode() && moments[target + 1]?.sameNode) target += direction;
  go(target);
}

function pause() {
  timer = clearInterval(timer);
  byId("play").textContent = "Play";
}

function play() {
  if (timer) return pause();
  timer = setInterval(() => step(1), PAUSE);
  byId("play").textContent = "Pause";
  if (now === moments.length - 1) go(0);
  else step(1);
}

function showPaths(node) {
  const paths = data.paths[node];
  if (!paths) return;
  pause();
  // In a quiz, a node's paths would give away its gradient until its last step is open.
  const locked = moments.findLastIndex((moment) => moment.node === node) > furthest();
  const light = (ids) => () => mark("lit", ids);
  const items = (locked ? [] : paths.listed).map(([route, product, wires]) => {
    const item = element("li", route, element("div", product));
    item.tabIndex = 0;
    item.onmouseenter = item.onfocus = light([...boxesOf(node), ...wires]);
    item.onmouseleave = item.onblur = light(paths.lit);
    return item;
  });
  byId("paths-title").textContent = paths.title;
  byId("paths-list").replaceChildren(...items);
  byId("paths-sum").textContent = locked ? "Their products show once you have answered." : paths.sum;
  byId("paths").hidden = false;
  byId("paths").parentNode.scrollTop = 0;
  byId("close-paths").focus({ preventScroll: true });
  byId("spoken").textContent = `${paths.title}. ${byId("paths-sum").textContent}`;
  picture.classList.add("tracing");
  mark("lit", paths.lit);
}

function showTable(visible) {
  byId("table").hidden = !visible;
  byId("toggle-table").setAttribute("aria-pressed", visible);
}

const byHand = (move) => () => {
  pause();
  move();
};
const actions = {
  back: byHand(() => step(-1)),
  next: byHand(() => step(1)),
  play,
  "zoom-in": () => view.magnify(1.3),
  "zoom-out": () => view.magnify(1 / 1.3),
  "zoom-fit": view.fit,
  "close-paths": () => go(now),
  "toggle-table": () => showTable(byId("table").hidden),
  fullscreen: () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
};
const keys = {
  ArrowLeft: actions.back,
  PageUp: actions.back, // what a presenter's clicker sends
  ArrowRight: actions.next,
  PageDown: actions.next,
  Home: byHand(() => go(0)),
  End: byHand(() => go(Infinity)),
  " ": play,
  "+": actions["zoom-in"],
  "-": actions["zoom-out"],
  0: view.fit,
  Escape: actions["close-paths"],
};

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyping = target.id === "answer" || (key === " " && target.matches("button, select"));
  if (!keys[key] || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[key]();
});
byId("slider").max = moments.length - 1;
byId("slider").oninput = byHand(() => go(Number(byId("slider").value)));
byId("stride").onchange = () => go(now);
byId("table").onclick = ({ target }) => showPaths(Number(target.dataset.node));
picture.onclick = ({ target, clientY }) => {
  const box = target.closest(".node");
  if (view.wasDragged()) return;
  if (!data.rows[box?.id]) return go(now);
  const lines = [...box.querySelectorAll("text")];
  const row = lines.findLastIndex((line) => line.getBoundingClientRect().top <= clientY);
  showPaths(data.rows[box.id][Math.max(row, 0)]);
};

byId("fullscreen").hidden = !document.fullscreenEnabled;
// A notebook builds the page before giving it a size, so the arrangement waits for one.
new ResizeObserver((_, observer) => {
  if (!innerWidth) return;
  observer.disconnect();
  showTable(innerWidth >= Math.min(1200, 330 + 0.6 * view.width)); // a wide picture needs the room
  view.start();
}).observe(document.body);
go(data.start);
