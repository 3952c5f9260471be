// Runs in the notebook when a stepper's frame, `this`, has loaded. The frame is sandboxed, so
// this keeps its place for it over a reload, and passes on the keys that are the notebook's.

const restore = () => this.contentWindow.postMessage({ state: JSON.parse(this.place) }, "*");

if (this.place === undefined) {
  this.place = null;
  window.addEventListener("message", ({ source, data }) => {
    if (source !== this.contentWindow) return;
    if (data.isReady) restore();
    if (data.state) this.place = JSON.stringify(data.state);
    if (!["Escape", "Enter", "s"].includes(data.press?.key)) return;
    const cell = this.closest(".jp-Cell") ?? this.closest("[tabindex]") ?? document.body;
    this.blur();
    cell.focus({ preventScroll: true });
    cell.dispatchEvent(new KeyboardEvent("keydown", { ...data.press, bubbles: true }));
  });
  window.addEventListener("pagehide", () => {
    if (this.isConnected && this.place) sessionStorage.setItem(this.dataset.page, this.place);
  });
  this.place = sessionStorage.getItem(this.dataset.page);
  sessionStorage.removeItem(this.dataset.page); // so that running the cell again starts afresh
  restore(); // in case the frame was ready before anything listened to it
}
