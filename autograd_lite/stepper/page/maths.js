// Browsers do not break MathML into lines. So an equation is cut into pieces before each sign,
// and the pieces wrap like words: at "=" if that is enough, and otherwise within a side.

import { element } from "./dom.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const CUT_BEFORE = [
  (part) => isSign(part, ["=", "+=", ","]) || part.localName === "mspace",
  (part) => isSign(part, ["+", "−", "→"]),
  (part) => isSign(part, ["×", "·", "⊙"]) || isMatrix(part),
];

const LONG_NAME = 20; // characters

let gradientTop;

const isSign = (part, signs) =>
  part.localName === "mo" && !part.hasAttribute("form") && signs.includes(part.textContent);
const isMatrix = (part) => part.localName === "mrow" && part.children[1]?.localName === "mtable";

function mathElement(tag, ...children) {
  const made = document.createElementNS(MATHML, tag);
  made.append(...children);
  return made;
}

// A row's parts, with the rows inside it opened, unless a bracket has to grow around them.
function partsOf(row) {
  const grows = (part) => isSign(part, ["(", "[", "|", "‖"]) && !part.hasAttribute("stretchy");
  const isPlain = (part) => part.localName === "mrow" && ![...part.children].some(grows);
  return [...row.children].flatMap((part) => (isPlain(part) ? partsOf(part) : [part]));
}

function cut(parts, depth) {
  if (depth === CUT_BEFORE.length) {
    const piece = mathElement("math", ...parts);
    piece.setAttribute("displaystyle", "true");
    // A sign that comes first would otherwise be spaced like the minus of a negative number.
    if (isSign(parts[0], ["+", "−"])) parts[0].setAttribute("form", "infix");
    return piece;
  }
  const groups = [[]];
  for (const [k, part] of parts.entries()) {
    const isComma = isSign(part, [","]);
    const follows = k > 0 && !["mo", "mspace"].includes(parts[k - 1].localName);
    const afterComma = k > 0 && isSign(parts[k - 1], [","]);
    const afterBracket = k > 0 && isSign(parts[k - 1], [")"]);
    if (afterComma || (!isComma && (follows || afterBracket) && CUT_BEFORE[depth](part)))
      groups.push([]);
    groups.at(-1).push(part);
  }
  const pieces = groups.map((group) => cut(group, depth + 1));
  return pieces.length === 1 ? pieces[0] : element("span", {}, ...pieces);
}

// From now on, fractions with the same top as this ∂L/∂L have the colour of gradients.
export function colourGradientsLike(mathml) {
  gradientTop = element("div", { innerHTML: mathml }).querySelector("mfrac > *").textContent;
}

// A power stands over a subscript, not after it. A prime is raised already.
function tidyScripts(math) {
  for (const power of math.querySelectorAll("msup")) {
    const [base, script] = power.children;
    if (script.textContent.startsWith("′"))
      power.replaceWith(mathElement("mpadded", base, mathElement("mtext", script.textContent)));
    else if (base.localName === "msub")
      power.replaceWith(mathElement("msubsup", ...base.children, script));
  }
}

// As in the picture, a long name loses its middle if there is no room for it.
function shortenLongNames(math) {
  for (const name of math.querySelectorAll("mi, mtext")) {
    const letters = [...name.textContent];
    const isRemark = name.previousSibling?.previousSibling?.localName === "mspace";
    if (letters.length <= LONG_NAME || isRemark) continue;
    const [start, end] = [letters.slice(0, -8), letters.slice(-8)].map((part) => part.join(""));
    const properties = { className: "long-name", title: name.textContent };
    name.replaceChildren(element("span", properties, element("span", {}, start), end));
  }
}

// `mathml` comes from Python, which has escaped every name. `flat` writes ∂L/∂x on one line.
export function typeset(mathml, flat = false) {
  const math = element("div", { innerHTML: mathml }).firstElementChild;
  for (const fraction of math.querySelectorAll("mfrac")) {
    const [top, bottom] = fraction.children;
    if (!bottom.textContent.startsWith("∂")) continue;
    const shown = flat ? mathElement("mpadded", top, mathElement("mi", "/"), bottom) : fraction;
    shown.classList.toggle("of-root", top.textContent === gradientTop);
    if (flat) fraction.replaceWith(shown);
  }
  tidyScripts(math);
  shortenLongNames(math);
  // Without a maths font, brackets do not grow. The style sheet draws them instead.
  for (const row of [...math.querySelectorAll("mrow")].filter(isMatrix))
    row.classList.add("matrix");
  return element("span", { className: "equation" }, cut(partsOf(math), 0));
}

// A piece that is wider than `box` on its own, such as a wide matrix, shrinks until it fits.
export function shrinkToFit(box) {
  const pieces = [...box.querySelectorAll("math")];
  for (const piece of pieces) piece.style.fontSize = "";
  const style = getComputedStyle(box);
  const room = box.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
  const excess = pieces.map((piece) => piece.getBoundingClientRect().width / room);
  for (const [k, piece] of pieces.entries()) {
    if (room > 0 && excess[k] > 1) piece.style.fontSize = `${0.97 / excess[k]}em`;
  }
}
