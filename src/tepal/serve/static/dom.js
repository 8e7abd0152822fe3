// Users' text only ever becomes text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const notice = (text) => html("p", { className: "notice" }, text);

export function tinted(element, colour) {
  element.style.setProperty("--hue", colour);
  return element;
}

export const clamp = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));

/** A track that is filled between two shares of its length. */
export function track(from, to) {
  const band = html("div", { className: "band" });
  band.style.left = `${100 * clamp(from)}%`;
  band.style.width = `${100 * (clamp(to) - clamp(from))}%`;
  return html("div", { className: "track" }, ...(to >= from ? [band] : []));
}

/** Rounding never makes a probability look certain or impossible. */
export function percent(share) {
  if (share > 0.999) return ">99.9%";
  return share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}
