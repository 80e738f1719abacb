// Forms as nested requests. A field's name is its path in the request, unless it starts with "-".

import { get, upload } from "./api.js";
import { byId, element } from "./dom.js";
import { labelOf } from "./field_words.js";
import { holderOf, namesOf, nameOf, refreshKept } from "./kept.js";
import { action, FieldError } from "./messages.js";
import { readMeasure, setUpUnits, showMeasure } from "./units.js";

export { checkForm } from "./field_errors.js";

const fieldsOf = (form) => [...form.elements].filter((field) => /^\w/.test(field.name ?? ""));

export function readForm(form, start = {}) {
  const request = structuredClone(start);
  for (const field of fieldsOf(form).filter((field) => field.matches(":enabled"))) {
    if (field.type !== "checkbox" && !field.value.trim()) continue;
    const [last, ...parents] = field.name.split(".").reverse();
    parents.reduceRight((part, key) => (part[key] ??= {}), request)[last] = valueOf(field);
  }
  return request;
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return readMeasure(field);
  const { kind } = field.dataset;
  if (!kind) return field.value.trim();
  if (kind === "list") return itemsOf(field.value, ",");
  const pairs = itemsOf(field.value, kind === "pairs" ? "," : ";").map((item) => {
    const [, key, value] = item.match(/^(.+?)\s*=\s*(.*)$/) ?? [];
    if (!key) throw new FieldError(field, `Write ${labelOf(field)} like ${field.placeholder}.`);
    return [key, kind === "pairs" ? value : itemsOf(value, ",")];
  });
  return Object.fromEntries(pairs);
}

const itemsOf = (text, mark) =>
  text
    .split(mark)
    .map((item) => item.trim())
    .filter(Boolean);

/** Set the fields that `request` has values for, and give back what no field holds. */
export function fillForm(form, request, prefix = "") {
  const rest = {};
  for (const [key, value] of Object.entries(request)) {
    const field = form.elements[prefix + key];
    if (field) {
      setField(field, value);
      // Nothing that changes a result may lie folded away.
      field.closest("details")?.setAttribute("open", "");
    } else if (value?.constructor !== Object) rest[key] = value;
    else {
      const inner = fillForm(form, value, `${prefix}${key}.`);
      if (Object.keys(inner).length) rest[key] = inner;
    }
  }
  return rest;
}

export function setField(field, value) {
  if (field.type === "checkbox") {
    field.checked = value;
    return;
  }
  if (field.dataset.quantity) return showMeasure(field, value);
  if (field.options && ![...field.options].some((option) => option.value === value)) {
    field.add(new Option(nameOf(value), value));
  }
  const isPairs = value?.constructor === Object;
  const items = isPairs ? Object.entries(value).map((pair) => pair.join("=")) : [value].flat();
  field.value = field.dataset.was = items.join(field.dataset.kind === "lists" ? "; " : ", ");
}

/** As if the user had chosen it. */
export function chooseFile(list, path) {
  const { was = "" } = list.dataset;
  setField(list, path);
  list.dataset.was = was;
  list.dispatchEvent(new Event("change", { bubbles: true }));
}

function resetField(field) {
  if (field.type === "checkbox") field.checked = field.defaultChecked;
  else setField(field, field.options ? (field.options[0]?.value ?? "") : field.defaultValue);
}

/** What was said of one file, such as its units, must not be taken to hold for the next. */
export function forgetLastFile(list) {
  const stale = list.dataset.was ? list.dataset.describedBy.split(" ") : [];
  for (const field of fieldsOf(list.form)) {
    if (stale.some((start) => field.name.startsWith(start))) resetField(field);
  }
  list.dataset.was = list.value;
}

/** Refill the lists of the workspace's files. What is chosen stays, unless it was `deleted`. */
export async function listFiles(deleted) {
  const [contents] = await Promise.all([get("files"), refreshKept()]);
  for (const list of document.querySelectorAll("[data-lists]")) {
    const kept = list.value;
    const all = list.dataset.lists.split(" ").flatMap((kind) => contents[kind]);
    const paths = all.filter((path) => path === kept || !holderOf(path)?.refusal);
    const options = namesOf(paths).map((name, index) => new Option(name, paths[index]));
    list.replaceChildren(new Option("Choose…", ""), ...options);
    const isGone = deleted && `${kept}/`.startsWith(`${deleted}/`) && !all.includes(kept);
    setField(list, isGone ? "" : kept);
  }
}

/** Upload what is chosen in a file field, and pass on the server's answer. */
export function onUpload(input, use) {
  input.onchange = action(async (event) => {
    event.stopPropagation();
    const files = [...input.files];
    input.value = "";
    if (!files.length) return;
    const stored = await upload(files, input.dataset.holds);
    await listFiles();
    await use(stored);
  });
}

/** `work`, but for a request that it is still busy with, as on a double click. */
export function onceAtATime(work) {
  const busy = new Set();
  return async (request) => {
    const key = JSON.stringify(request);
    if (busy.has(key)) return;
    busy.add(key);
    await work(request).finally(() => busy.delete(key));
  };
}

export function setUpForms() {
  for (const place of document.querySelectorAll("[data-weather-options]")) {
    place.append(byId("weather-options").content.cloneNode(true));
    for (const field of place.querySelectorAll("[name]")) {
      field.name = `${place.dataset.weatherOptions}.${field.name}`;
    }
  }
  for (const list of document.querySelectorAll("[data-described-by]")) {
    list.addEventListener("change", () => forgetLastFile(list));
  }
  for (const input of document.querySelectorAll("[data-fills]")) {
    onUpload(input, ({ main }) => chooseFile(input.form.elements[input.dataset.fills], main));
  }
  setUpUnits();
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")];
  byId("zones").append(...zones.map((value) => element("option", { value })));
}
