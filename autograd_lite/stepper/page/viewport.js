// Pan and zoom, by mouse, by touch and to keep the current step in sight.
// The view is a centre, in the picture's own units, and a scale.

const SMALLEST_TEXT = 12; // in pixels. A picture that would need less is shown a part at a time
const LARGEST_TEXT = 1.7; // in rem
const MARGIN = 12;

const clamp = (number, low, high) => Math.min(Math.max(number, low), high);
const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

export class Viewport {
  x = 0;
  y = 0;
  zoom = "auto"; // or "whole", or a scale
  dragged = 0;
  watched = [];

  constructor(frame, onChange) {
    Object.assign(this, { frame, onChange });
    new ResizeObserver(() => this.keepInSight(this.watched)).observe(frame);
    frame.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    const pointers = new Map();
    frame.addEventListener("pointerdown", (event) => {
      if (event.isPrimary) {
        pointers.clear();
        this.dragged = 0;
      }
      pointers.set(event.pointerId, this.fromCentre(event.clientX, event.clientY));
    });
    addEventListener("pointermove", (event) => {
      if (!pointers.has(event.pointerId) || !event.buttons) return;
      const before = [...pointers.values()];
      pointers.set(event.pointerId, this.fromCentre(event.clientX, event.clientY));
      this.drag(before, [...pointers.values()]);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => pointers.delete(event.pointerId) && onChange());
    }
  }

  // Takes over the <svg> that has just been put in the frame.
  attach() {
    this.svg = this.frame.querySelector("svg");
    const { x, y, width, height } = this.svg.viewBox.baseVal;
    this.whole = { x, y, width, height };
    const sizes = [...this.svg.querySelectorAll("text")].map((t) => getComputedStyle(t).fontSize);
    this.textSize = Math.min(...sizes.map(parseFloat));
    this.draw();
  }

  get state() {
    return [Math.round(this.x), Math.round(this.y), this.zoom];
  }

  set state(state) {
    const [x, y, zoom] = Array.isArray(state) ? state : [];
    this.x = Number(x) || 0;
    this.y = Number(y) || 0;
    this.zoom = zoom === "whole" || (Number.isFinite(zoom) && zoom > 0) ? zoom : "auto";
  }

  get fitting() {
    const room = this.frame.getBoundingClientRect();
    const across = (room.width - 2 * MARGIN) / this.whole.width;
    const down = (room.height - 2 * MARGIN) / this.whole.height;
    return clamp(Math.min(across, down), 0.01, (LARGEST_TEXT * rem()) / this.textSize);
  }

  get scale() {
    if (this.zoom === "auto") {
      const fitted = this.fitting * this.textSize;
      // If much of the picture is out of sight anyway, a large screen shows the rest larger.
      const isRoomy = innerWidth >= 1150 && fitted < 0.75 * SMALLEST_TEXT;
      return Math.max(fitted, isRoomy ? 0.94 * rem() : SMALLEST_TEXT + 0.01) / this.textSize;
    }
    return this.zoom === "whole"
      ? this.fitting
      : clamp(this.zoom, this.fitting, 80 / this.textSize);
  }

  draw() {
    if (!this.svg || !this.frame.clientWidth || !this.frame.clientHeight) return;
    const { scale, whole, frame } = this;
    const room = frame.getBoundingClientRect();
    const [across, down] = [room.width / scale, room.height / scale];
    const within = (centre, seen, start, length) => {
      const slack = Math.max(0, (length - seen) / 2 + MARGIN / scale);
      return clamp(centre, start + length / 2 - slack, start + length / 2 + slack);
    };
    this.x = within(this.x, across, whole.x, whole.width);
    this.y = within(this.y, down, whole.y, whole.height);
    this.svg.setAttribute(
      "viewBox",
      [this.x - across / 2, this.y - down / 2, across, down].join(" "),
    );
    frame.classList.toggle("cropped", across < whole.width || down < whole.height);
  }

  fromCentre(left, top) {
    const box = this.frame.getBoundingClientRect();
    return [left - box.left - box.width / 2, top - box.top - box.height / 2];
  }

  magnify(factor, [dx, dy] = [0, 0]) {
    const before = this.scale;
    this.zoom = before * factor;
    this.zoom = this.scale; // within its limits
    this.x += dx / before - dx / this.zoom;
    this.y += dy / before - dy / this.zoom;
    this.draw();
    this.onChange();
  }

  // Shows the whole picture or, if that is on show already, goes back to a readable size.
  fit() {
    this.zoom = this.scale > this.fitting ? "whole" : "auto";
    this.keepInSight(this.watched);
    this.onChange();
  }

  // Pans as little as it can. If the elements do not all fit, the earlier ones matter more.
  keepInSight(elements) {
    this.watched = elements;
    this.draw();
    if (!this.frame.classList.contains("cropped")) return;
    const room = this.frame.getBoundingClientRect();
    const moved = [0, 0];
    for (const box of elements.map((part) => part.getBoundingClientRect()).reverse()) {
      const offset = this.fromCentre(box.left + box.width / 2, box.top + box.height / 2);
      for (const [axis, side] of ["width", "height"].entries()) {
        const slack = Math.max(0, (room[side] - box[side]) / 2 - MARGIN);
        moved[axis] = clamp(moved[axis], offset[axis] - slack, offset[axis] + slack);
      }
    }
    this.x += moved[0] / this.scale;
    this.y += moved[1] / this.scale;
    this.draw();
  }

  // One finger pans. Two also pinch, about the point between them.
  drag(before, after) {
    const middle = (points) => [0, 1].map((k) => (points[0][k] + points.at(-1)[k]) / 2);
    const spread = ([a, b]) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
    const [from, to] = [middle(before), middle(after)];
    this.dragged += Math.hypot(to[0] - from[0], to[1] - from[1]);
    this.x -= (to[0] - from[0]) / this.scale;
    this.y -= (to[1] - from[1]) / this.scale;
    if (after.length > 1) this.magnify(spread(after) / spread(before), to);
    else this.draw();
  }

  turnWheel(event) {
    if (window.parent !== window && !event.ctrlKey) return; // let a notebook scroll
    event.preventDefault();
    const factor = Math.exp(-clamp(event.deltaY, -15, 15) / 100);
    this.magnify(factor, this.fromCentre(event.clientX, event.clientY));
  }
}
