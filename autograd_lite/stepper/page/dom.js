// Small helpers for making and marking elements.

export const byId = (id) => document.getElementById(id);

// Strings among the children become text, never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Gives a class to the elements with these ids, and takes it from all others.
export function markOnly(name, ids) {
  for (const marked of document.querySelectorAll(`.${name}`)) marked.classList.remove(name);
  for (const id of ids) byId(id)?.classList.add(name);
}

// Unlike scrollIntoView, this moves neither the page nor a notebook around it.
export function scrollWithin(box, child) {
  if (!child?.checkVisibility()) return;
  const [outer, inner] = [box.getBoundingClientRect(), child.getBoundingClientRect()];
  if (inner.top >= outer.top + inner.height && inner.bottom <= outer.bottom) return;
  box.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
}
