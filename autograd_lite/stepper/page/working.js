// The working of the step on show.

import { byId, element } from "./dom.js";
import { typeset } from "./maths.js";

const MOST_FORMS = 16;

// Several moments, as when stepping by node, are set smaller and in a table.
function fillWorking(box, moments) {
  const several = moments.length > 1;
  const cells = moments.flatMap(({ working }, k) =>
    working.map(([heading, maths]) =>
      element(
        "div",
        { className: k ? "" : "first" },
        element("small", {}, heading),
        typeset(maths, several),
      ),
    ),
  );
  const { remark } = moments[0];
  box.replaceChildren(...(remark ? [element("p", {}, remark)] : []), ...cells);
  box.classList.toggle("several", several);
  box.style.setProperty("--columns", moments[0].working.length);
  return box;
}

export function showWorking(moments, title) {
  byId("title").textContent = title;
  fillWorking(byId("working"), moments);
}

// Makes room for the longest working of each form. Digits are masked, as a quiz may ask for them.
export function reserveRoom(moments) {
  const length = ({ working }) => working.join().length;
  const byForm = new Map(
    moments
      .toSorted((a, b) => length(a) - length(b))
      .map((moment) => [moment.working.join().replace(/>[^<]+/g, ">"), moment]),
  );
  const copies = [...byForm.values()].slice(-MOST_FORMS).map((moment) => {
    const box = fillWorking(element("div", { className: "working" }), [moment]);
    for (const number of box.querySelectorAll("mn")) {
      number.textContent = number.textContent.replace(/\d/g, "0");
    }
    return element("div", {}, element("h2", {}, "\u00a0"), box);
  });
  byId("reserved").replaceChildren(...copies);
}
