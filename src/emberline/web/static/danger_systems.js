// The rating systems and their classes, as the library has them.

import { byId, element } from "./dom.js";

const { systems, levels, colours, first_dark } = JSON.parse(byId("shared-danger").textContent);
const PERCENTILE_CLASSES = ["low", "moderate", "high", "very high", "severe"];

export const systemNamed = (name) => systems[name];

/** Told by its word, its colour and its rank among `classes`, so that any one of them will do. */
export function classBand(name, classes = PERCENTILE_CLASSES) {
  if (!name) return "";
  const rank = element("small", {}, `${classes.indexOf(name) + 1} of ${classes.length}`);
  const band = element("span", { className: "class" }, name, rank);
  band.style.background = colours[levels[name]];
  band.style.color = levels[name] >= first_dark ? "#fff" : "#000";
  return band;
}

/** Offer only the fields and the fuel models that the form's system has. */
export function followSystem(form) {
  const [name, list] = [form["site.system"].value, form["site.fuel_model"]];
  for (const label of form.querySelectorAll("[data-systems]")) {
    label.hidden = label.control.disabled = !label.dataset.systems.split(" ").includes(name || "daily");
  }
  const { fuel_models, usual_fuel_model } = systems[name || "nfdrs78"];
  const kept = fuel_models.includes(list.value) ? list.value : usual_fuel_model;
  const either = usual_fuel_model ? [] : [new Option("Forest or grass, the worse", "")];
  list.replaceChildren(...either, ...fuel_models.toSorted().map((model) => new Option(model)));
  list.value = kept;
}
