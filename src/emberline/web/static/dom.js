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
  byId(id).replaceChildren(...texts.map((text) => element("li", {}, inFieldsTerms(text, page).text)));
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
