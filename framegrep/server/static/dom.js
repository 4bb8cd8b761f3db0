// Building elements. Strings only ever become text nodes, so nothing that was read from video can become markup.

export const $ = (selector, within = document) => within.querySelector(selector);

const present = (value) => value !== null && value !== undefined && value !== false;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(present));
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#${name}-icon` }));

export const iconButton = (name, label, onclick) =>
  html(
    "button",
    { type: "button", class: "square small quiet", "aria-label": label, title: label, onclick },
    icon(name),
  );

/** Writing the same text again would drop a selection, and make a screen reader repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const setChildren = (element, ...children) => element.replaceChildren(...children.flat().filter(present));

/** Makes a list show these items. Rows whose key stays are kept, and with them the focus and their pictures. */
export function reconcile(list, items, keyOf, create, update) {
  const keyed = new Map(items.map((item) => [String(keyOf(item)), item]));
  const rows = new Map([...list.children].map((row) => [row.dataset.key, row]));
  for (const [key, row] of rows) if (!keyed.has(key)) row.remove();
  let next = list.firstElementChild;
  for (const [key, item] of keyed) {
    const row = rows.get(key) ?? create(item);
    row.dataset.key = key;
    update?.(row, item);
    if (row === next) next = row.nextElementSibling;
    else list.insertBefore(row, next);
  }
}

/** An SVG outline around words, with a little room so that it does not touch the letters. */
export function outline(quad, attributes = {}) {
  const [topLeft, topRight, , bottomLeft] = quad;
  const direction = ([x, y]) => {
    const length = Math.hypot(x - topLeft[0], y - topLeft[1]) || 1;
    return [(x - topLeft[0]) / length, (y - topLeft[1]) / length, length];
  };
  const [along, down] = [direction(topRight), direction(bottomLeft)];
  const room = Math.min(along[2], down[2]) * 0.06;
  const corners = [
    [-1, -1],
    [1, -1],
    [1, 1],
    [-1, 1],
  ];
  const points = quad
    .map((point, index) => {
      const [right, below] = corners[index];
      return point.map((value, axis) => (value + room * (right * along[axis] + below * down[axis])).toFixed(1));
    })
    .join(" ");
  return svg("g", { class: "outline", ...attributes }, svg("polygon", { points }), svg("polygon", { points }));
}
