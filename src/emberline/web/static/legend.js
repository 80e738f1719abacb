// The keys under the map. Each part of the map has a group of its own.

import { byId, element } from "./dom.js";

/** `kind` is the class that the same thing has on the map. */
export const markKey = (kind, label) =>
  element("div", { className: "key" }, element("i", { className: `mark ${kind}` }), label);

/** Keys that are false are left out. */
export const setKeys = (group, keys) =>
  byId(`${group}-keys`).replaceChildren(...keys.filter(Boolean));
