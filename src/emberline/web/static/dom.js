// Building the page. Text only ever goes in as text.

import { inFieldsTerms } from "./field_words.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", className, onclick }, label);

export const link = (label, href) =>
  element("a", { className: "button", href, target: "_blank" }, label);

export function fillList(id, texts) {
  const page = byId(id).closest(".page") ?? document;
  byId(id).replaceChildren(
    ...texts.map((text) => element("li", {}, inFieldsTerms(text, page).text)),
  );
}

/** The keyboard's focus stays on the part that has the same `data-key`, or else on the parent. */
export function refill(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children);
  if (!key) return;
  parent.tabIndex = -1;
  (parent.querySelector(`[data-key="${CSS.escape(key)}"]`) ?? parent).focus({ preventScroll: true });
}

/** A new result, unless it begins in the upper half of the screen already. */
export function bringIntoView(part) {
  const { top } = part.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) part.scrollIntoView();
}

export function colourKey(colour, label) {
  const swatch = element("i");
  swatch.style.background = colour;
  return element("div", { className: "key" }, swatch, label);
}

export const chosen = (name) => document.querySelector(`[name="${name}"]:checked`).value;

export function choose(name, value) {
  document.querySelector(`[name="${name}"][value="${value}"]`).checked = true;
}
