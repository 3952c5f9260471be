// Pan and zoom. The view is a centre and a scale, in the picture's own units.

const byId = (id) => document.getElementById(id);

function makeView(frame) {
  const SMALLEST = 0.55; // below this scale the text is unreadable, so the view follows the steps
  const LARGEST = 2.4;
  const svg = frame.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  let x = width / 2;
  let y = height / 2;
  let zoom = null; // null: whatever fits
  let dragged = 0;
  let focus = null;

  const fitting = () => Math.min(frame.clientWidth / width, frame.clientHeight / height, LARGEST);
  const scale = () => zoom ?? fitting();

  function show() {
    if (!frame.clientWidth || !frame.clientHeight) return;
    const across = frame.clientWidth / scale();
    const down = frame.clientHeight / scale();
    const within = (centre, seen, whole) =>
      seen >= whole ? whole / 2 : Math.min(Math.max(centre, seen / 2), whole - seen / 2);
    x = within(x, across, width);
    y = within(y, down, height);
    svg.setAttribute("viewBox", `${x - across / 2} ${y - down / 2} ${across} ${down}`);
  }

  // How far a point of the screen is from the middle of the frame.
  function offset(left, top) {
    const box = frame.getBoundingClientRect();
    return [left - box.left - box.width / 2, top - box.top - box.height / 2];
  }

  function magnify(factor, [dx, dy] = [0, 0]) {
    const before = scale();
    zoom = Math.min(Math.max(before * factor, fitting()), 3 * LARGEST);
    x += dx / before - dx / zoom;
    y += dy / before - dy / zoom;
    show();
  }

  function fit() {
    zoom = null;
    show();
  }

  function follow(element) {
    focus = element;
    if (!element || zoom === null) return;
    const box = element.getBoundingClientRect();
    const [dx, dy] = offset(box.left + box.width / 2, box.top + box.height / 2);
    if (2 * Math.abs(dx) + box.width > 0.8 * frame.clientWidth) x += dx / zoom;
    if (2 * Math.abs(dy) + box.height > 0.8 * frame.clientHeight) y += dy / zoom;
    show();
  }

  frame.addEventListener("wheel", (event) => {
    if (window.parent !== window && !event.ctrlKey) return; // let a notebook scroll
    event.preventDefault();
    magnify(event.deltaY < 0 ? 1.1 : 1 / 1.1, offset(event.clientX, event.clientY));
  }, { passive: false });
  frame.addEventListener("pointerdown", () => (dragged = 0));
  frame.addEventListener("pointermove", (event) => {
    if (!event.buttons) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    x -= event.movementX / scale();
    y -= event.movementY / scale();
    show();
  });

  function start() {
    if (fitting() < SMALLEST) zoom = 1;
    new ResizeObserver(() => {
      show();
      follow(focus);
    }).observe(frame);
  }

  return { start, magnify, fit, follow, width, wasDragged: () => dragged > 4 };
}
