// A node's paths to the output, each with the local derivatives that Python multiplied along it.

import { byId, element } from "./dom.js";
import { shrinkToFit, typeset } from "./maths.js";

const LONGEST = 14; // edges; a longer path loses its middle

// Of edges in backward order, those by which a gradient reaches `name`, a node or an array.
export function edgesToward(name, edges) {
  const entries = edges.filter(({ array }) => name && array === name).map(({ to }) => to);
  const onTheWay = new Set([name, ...entries]);
  for (const { from, to } of edges.toReversed()) if (onTheWay.has(to)) onTheWay.add(from);
  return edges.filter(({ to }) => onTheWay.has(to));
}

// `light` is given the ids to light: those of one path, or of them all.
export function showPaths(paths, locked, light) {
  const all = edgesToward(paths.name, paths.edges).flatMap(({ lit }) => lit);
  const items = (locked ? [] : paths.routes).map(([route, byLine, product]) => {
    const edges = route.map((k) => paths.edges[k]);
    const stops = paths.by_operation ? route.map((k) => [k, paths.edges[k].factor]) : byLine;
    const hops = stops.map(([k, factor]) =>
      element(
        "span",
        { className: "hop" },
        element("span", { className: "factor" }, factor),
        typeset(paths.edges[k].maths),
      ),
    );
    if (hops.length > LONGEST) hops.splice(8, hops.length - 12, "\u2003…");
    const chain = element("div", {}, typeset(paths.maths), ...hops);
    const result = element(
      "div",
      { className: "product" },
      element("small", {}, "product "),
      product,
    );
    const item = element("li", { tabIndex: 0 }, chain, result);
    item.onpointerenter = item.onfocus = () => light(edges.flatMap(({ lit }) => lit));
    item.onmouseleave = item.onblur = () => item.checkVisibility() && light(all);
    return item;
  });
  byId("paths-title").textContent = paths.title;
  byId("paths-list").replaceChildren(...items);
  byId("paths-sum").replaceChildren(
    locked ? "Their products show once you have answered." : typeset(paths.sum, true),
  );
  byId("spoken").textContent = `${paths.title}. ${locked ? "" : paths.spoken}`;
  light(all);
  shrinkToFit(byId("paths"));
}
