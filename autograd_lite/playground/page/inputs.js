// A grid of cells for each input. A cell can be typed in, dragged, or moved with the arrow keys.

import { byId, element } from "../../stepper/page/dom.js";

const PIXELS_PER_TICK = 8;

export const entriesOf = (value) => [value].flat(2);
export const tidy = (number) => Number(number.toPrecision(12)); // 0.1 + 0.2 should be 0.3
const sizesOf = (value) => (Array.isArray(value) ? [value.length, ...sizesOf(value[0])] : []);
const shapeText = (value) => [...sizesOf(value), 1, 1].slice(0, 2).join("×");
const brief = (number) => String(Number(number.toPrecision(Math.abs(number) < 0.1 ? 2 : 3)));

export function withEntry(value, index, number) {
  let k = 0;
  const copy = (item) => (Array.isArray(item) ? item.map(copy) : k++ === index ? number : item);
  return copy(value);
}

export class InputGrids {
  constructor(session) {
    this.session = session;
    this.grids = new Map();
    this.cells = []; // each has the input's name, its index and label, its number and its box
    this.selected = null;
  }

  // A grid is rebuilt only if its shape changes, so that a cell keeps the focus or the drag.
  show(inputs) {
    const grids = new Map();
    for (const input of inputs) {
      const grid = this.grids.get(input.name) ?? this.makeGrid(input);
      grids.set(input.name, grid);
      grid.value = input.value;
      if (grid.shape !== shapeText(input.value)) this.makeCells(grid, input);
      entriesOf(input.value).forEach((number, k) => {
        grid.cells[k].isClass = input.class;
        if (number !== grid.cells[k].number) this.write(grid.cells[k], number);
      });
    }
    if ([...grids.keys()].join() !== [...this.grids.keys()].join()) {
      byId("inputs").replaceChildren(...[...grids.values()].map((grid) => grid.section));
    }
    this.grids = grids;
    this.cells = [...grids.values()].flatMap((grid) => grid.cells);
    if (!this.cells.includes(this.selected)) this.select(this.cells[0]);
  }

  write(cell, number) {
    cell.number = number;
    cell.box.title = number;
    if (!cell.isTyping) cell.box.value = brief(number);
  }

  select(cell) {
    this.selected?.box.classList.remove("selected");
    this.selected = cell;
    cell?.box.classList.add("selected");
    byId("nudged").textContent = cell?.label ?? "";
  }

  makeGrid({ name, label }) {
    const shapeBox = element("input", {
      className: "shape",
      ariaLabel: `Shape of ${name}`,
      title: "Rows × columns. Type another, such as 3x2",
      autocomplete: "off",
      onfocus: () => shapeBox.select(),
      onchange: () => {
        const reshape = { name, value: grid.value, text: shapeBox.value };
        shapeBox.value = grid.shape;
        this.read({ reshape }, true, (value) => this.session.setValue(name, value));
      },
    });
    const table = element("div", { className: "cells" });
    const heading = element("div", { className: "input-name" }, element("i", {}, label), shapeBox);
    const grid = { section: element("div", {}, heading, table), table, shapeBox };
    return grid;
  }

  makeCells(grid, { name, entries, value }) {
    const sizes = sizesOf(value);
    const columns = sizes[1] ?? 1;
    grid.shape = grid.shapeBox.value = shapeText(value);
    grid.cells = entriesOf(value).map((_, index) => {
      const place = [Math.floor(index / columns) + 1, (index % columns) + 1];
      const subscript = place.slice(0, sizes.length).join();
      const box = element("input", {
        ariaLabel: subscript ? `${name}_${subscript}` : name,
        autocomplete: "off",
        spellcheck: false,
      });
      return this.listen({ name, index, label: entries[index], box });
    });
    grid.table.style.setProperty("--columns", columns);
    grid.table.replaceChildren(...grid.cells.map((cell) => cell.box));
  }

  // Uses what Python reads in a box. While the student is still typing, it does not complain.
  read(request, isFinished, use, giveUp = () => {}) {
    this.session.read(request, (value, complaint) => {
      byId("input-mistake").textContent = complaint && isFinished ? complaint : "";
      if (!complaint) use(value);
      else if (isFinished) giveUp();
    });
  }

  listen(cell) {
    const { box } = cell;
    let edit;
    const begin = () => {
      this.select(cell);
      edit = { was: cell.number };
    };
    const set = (value) => {
      if (Array.isArray(value)) this.session.setValue(cell.name, value);
      else if (value !== cell.number) this.session.setEntry(cell, value, edit);
    };
    const move = (from, ticks, isFine) => {
      const size = 10 ** Math.max(0, Math.floor(Math.log10(Math.abs(from))));
      cell.isTyping = false;
      set(tidy(from + ticks * (cell.isClass ? 1 : size / (isFine ? 100 : 10))));
    };
    box.onfocus = () => {
      begin();
      box.select();
    };
    box.oninput = () => {
      cell.isTyping = true;
      this.read({ read: box.value }, false, set);
    };
    box.onchange = () => {
      const restore = () => set(edit.was); // the first keys may have made a number
      if (cell.isTyping) this.read({ read: box.value }, true, set, restore);
    };
    box.onblur = () =>
      this.session.later(() => {
        if (document.activeElement === box) return;
        cell.isTyping = false;
        this.write(cell, cell.number);
      });
    box.onkeydown = (event) => {
      const ticks = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!ticks) return;
      event.preventDefault();
      move(cell.number, ticks, event.shiftKey);
    };
    box.onpointerdown = (down) => {
      const from = cell.number;
      let isDragging = false;
      box.setPointerCapture(down.pointerId);
      box.onpointermove = ({ clientX, clientY, shiftKey }) => {
        const distance = clientX - down.clientX - (clientY - down.clientY);
        const ticks = Math.trunc(distance / PIXELS_PER_TICK / (cell.isClass ? 4 : 1));
        if (ticks && !isDragging) begin();
        isDragging ||= ticks !== 0;
        if (isDragging) move(from, ticks, shiftKey);
      };
    };
    box.onlostpointercapture = () => {
      box.onpointermove = null;
    };
    // Left to the browser, a press would select text, and a drag would carry that text away.
    box.onmousedown = (event) => {
      event.preventDefault();
      box.focus();
      box.select();
    };
    return cell;
  }
}
