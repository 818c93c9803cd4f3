// Small helpers. Text goes in as text: only HTML that the server has made safe is ever given to `setHtml`.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const contents = new WeakMap();

// Left alone when it is the same, so that a question keeps its scroll from one answer to the next.
export function setHtml(node, html) {
  if (contents.get(node) === html) return;
  node.innerHTML = html;
  contents.set(node, html);
}

// The same for a list that is built here, so that a refresh takes no button from under a finger.
export function setChildren(node, basis, make) {
  const text = JSON.stringify(basis);
  if (contents.get(node) !== text) node.replaceChildren(...make());
  contents.set(node, text);
}

export const points = (value) => String(Math.round(value * 1e6) / 1e6);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// "1,5" is 1.5, and "1,000", which could be either, is refused as NaN.
export function readNumber(text) {
  const plain = text.trim().replace("−", "-").replace(/,(?=\d{1,2}$)/, ".");
  return /^-?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}
