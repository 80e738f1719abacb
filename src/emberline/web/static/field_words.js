// The server's messages in the page's terms: a field by its label, a value in its field's unit.

import { inUnit, metricName, readMeasure, unitOfField } from "./units.js";

const SETTING = /`([a-z][a-z0-9_]*)=('[^`\n]*'|[^`\s]*)`/g;
/** As the records of the command line's runs have them. */
const OPTION = /(?<=^|[\s(])--([a-z][a-z0-9-]+)/g;
const PATH = /^([a-z][\w.]*): (.*)/s;
const UPLOAD = /uploads\/\d{8}-\d{6}-\w{6}(\/?)/g;
const NUMBER = String.raw`-?\d[\d,]*(?:\.\d+)?`;

export function labelOf(field) {
  const parts = [...(field.labels?.[0]?.childNodes ?? [])];
  const own = parts.find((part) => part.nodeType === Node.TEXT_NODE && part.data.trim());
  const label = field.ariaLabel ?? own?.data ?? field.name;
  return `“${label.trim().replace(/(,\s*(°|%|m)?)$/, "")}”`;
}

const withSetting = (scope, name) => [...scope.querySelectorAll(`[data-setting~="${name}"]`)];

const isUsable = (field) => field.matches(":enabled");

function valueInWords(field, given) {
  const value = given.replaceAll("'", "");
  if (["", "True"].includes(value) || /^[A-Z,|]{4,}$/.test(given)) return "";
  const option = [...(field?.options ?? [])].find((each) => each.value === value);
  return option && option.text !== value ? ` set to “${option.text}”` : ` ${value}`;
}

/** The text, and the usable fields in `scope` that it is about, the likeliest first. */
export function inFieldsTerms(message, scope = document) {
  const [fields, elsewhere] = [[], new Set()];
  const labelFor = (name, given = "") => {
    const own = withSetting(scope, name).filter(isUsable);
    const [field] = [...own, ...withSetting(scope, name), ...withSetting(document, name)];
    const label = field ? labelOf(field) : `“${name.replaceAll("_", " ")}”`;
    if (!field) elsewhere.add(label);
    fields.push(...own);
    return label + valueInWords(field, given);
  };
  const [atFault, cause] = withoutPath(message, scope);
  let text = cause
    .replace(OPTION, (whole, name) => {
      const setting = name.replaceAll("-", "_");
      return withSetting(document, setting).length ? `\`${setting}=\`` : whole;
    })
    .replace(SETTING, (_, name, given) => labelFor(name, given));
  if (atFault) {
    const label = labelOf(atFault);
    const subject = atFault.dataset.kind === "pairs" ? `Each part of ${label}` : label;
    text = text
      .replace(/^This(?= )/, subject)
      .replace(/^Value \d+/, (item) => `${item} of ${label}`);
    if (atFault.dataset.quantity) text = withUnitOfBound(text, atFault);
    fields.unshift(atFault);
  }
  if (!fields.length) fields.push(...quotedIn(message, scope));
  for (const field of new Set(fields)) if (field.dataset.quantity) text = inTypedUnit(text, field);
  if (elsewhere.size) text += ` Only the command line has ${[...elsewhere].join(" and ")}.`;
  return { text: text.replace(UPLOAD, (_, slash) => (slash ? "" : "the upload")), fields };
}

/** A request that is not valid gets its field's path, a colon and the cause. */
function withoutPath(message, scope) {
  const [, path, cause] = message.replace(/^The request: /, "").match(PATH) ?? [];
  const isAt = ({ name, dataset }) =>
    [name, dataset.path].some((own) => own && `${path}.`.startsWith(`${own}.`));
  const field = path && [...scope.querySelectorAll("input, select")].filter(isUsable).find(isAt);
  if (field) return [field, cause];
  const isOfRequest = /^(This |Value \d|.*`\w+=)/.test(cause ?? "") && !/\.\w{2,4}$/.test(path);
  if (!isOfRequest) return [undefined, message.replace(/^The request: /, "")];
  return [undefined, cause.replace(/^This(?= )/, `“${path.replace(/[._]/g, " ")}”`)];
}

/** The field whose text the message quotes, or else whose file it names. */
function quotedIn(message, scope) {
  const isNamed = ({ value, dataset, type }) =>
    dataset.lists ? message.includes(value) : type === "text" && message.includes(`'${value}'`);
  return [...scope.querySelectorAll("input, select")]
    .filter((field) => field.value && isUsable(field) && isNamed(field))
    .filter(
      ({ value, dataset }) => !dataset.lists || value.includes(".") || message.startsWith(value),
    )
    .sort((first, second) => second.value.length - first.value.length)
    .sort((first, second) => (second.type === "text") - (first.type === "text"))
    .slice(0, 1);
}

const withUnitOfBound = (text, field) =>
  text.replace(
    new RegExp(`(must be (?:at least|at most|above|below) ${NUMBER})\\.$`),
    `$1 ${metricName(field.dataset.quantity)}.`,
  );

export function typedAmount(value, field) {
  const shown = inUnit(value, unitOfField(field));
  return (+shown.toFixed(Math.abs(shown) < 10 ? 2 : 1)).toLocaleString("en");
}

function inTypedUnit(text, field) {
  const [metric, { name }] = [metricName(field.dataset.quantity), unitOfField(field)];
  if (name === metric) return text;
  const amounts = new RegExp(`(?:(${NUMBER}) (to|and) )?(${NUMBER}) ${metric}(?![\\w/²])`, "g");
  const valueOf = (number) => +number.replaceAll(",", "");
  const typed = (number) => typedAmount(valueOf(number), field);
  const isSent = (number) => Math.abs(valueOf(number) / readMeasure(field) - 1) < 1e-4;
  const bare = new RegExp(`(?<=” (?:is |cannot take )?)${NUMBER}(?![\\d.,]*\\d| ${metric}\\b)`);
  return text
    .replace(bare, (number) => (isSent(number) ? `${field.value} ${name}` : number))
    .replace(
      amounts,
      (_, low, word, high) => `${low ? `${typed(low)} ${word} ` : ""}${typed(high)} ${name}`,
    );
}
