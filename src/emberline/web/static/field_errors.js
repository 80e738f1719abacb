// What is wrong with a field, said under it.

import { element } from "./dom.js";
import { labelOf, typedAmount } from "./field_words.js";
import { readMeasure, unitOfField } from "./units.js";

let made = 0;

/** `causes` has a text for each field that is at fault. */
export class FieldError extends Error {
  constructor(field, cause) {
    super(cause);
    this.causes = new Map([[field, cause]]);
  }
}

/** A field with a `data-quantity` has its bounds, which are metric, in `data-min` and `data-max`. */
function rangeFault(field) {
  const { quantity, min = field.min, max = field.max } = field.dataset;
  const value = readMeasure(field);
  if (!((min && value < +min) || (max && value > +max))) return undefined;
  const said = (bound) => (quantity ? typedAmount(+bound, field) : bound);
  const unit = quantity ? ` ${unitOfField(field).name}` : "";
  const least = min && (max ? `from ${said(min)} to ${said(max)}` : `at least ${said(min)}`);
  return `must be ${least || `at most ${said(max)}`}${unit}, not ${field.value}`;
}

function faultOf(field) {
  const { validity, type } = field;
  if (validity.badInput) return type === "number" ? "must be a number" : "is not filled in whole";
  if (validity.valueMissing) return "is needed";
  if (validity.patternMismatch) return `must be ${field.title}`;
  const outOfRange = type === "number" && rangeFault(field);
  if (outOfRange) return outOfRange;
  if (validity.stepMismatch) return "must be a whole number";
  return validity.valid ? undefined : `cannot be ${field.value}`;
}

/** Throws if any field is empty that may not be, or holds what it cannot take. */
export function checkForm(form) {
  const [first, ...rest] = [...form.querySelectorAll(":is(input, select):enabled")]
    .filter(faultOf)
    .map((field) => [field, `${labelOf(field)} ${faultOf(field)}.`]);
  if (!first) return;
  const error = new FieldError(...first);
  for (const [field, cause] of rest) error.causes.set(field, cause);
  throw error;
}

export function clearFieldErrors() {
  for (const shown of document.querySelectorAll(".at-field")) shown.remove();
  for (const field of document.querySelectorAll(".wanted")) {
    field.classList.remove("wanted");
    field.ariaInvalid = null;
    field.removeAttribute("aria-errormessage");
  }
}

export function markWanted(field) {
  field.classList.add("wanted");
  field.ariaInvalid = "true";
  field.closest("details")?.setAttribute("open", "");
}

export function showAtFields(causes) {
  const [[first]] = causes;
  const dialog = first.closest("dialog");
  const isTyping =
    document.activeElement.matches("input, select") && document.activeElement.form === first.form;
  if (dialog && !dialog.open) dialog.showModal();
  const shown = [...causes].map(([field, cause]) => {
    const id = `field-error-${++made}`;
    const said = element("p", { id, className: "message error at-field", role: "alert" }, cause);
    markWanted(field);
    field.setAttribute("aria-errormessage", id);
    (
      field.closest(".fields > *") ??
      field.closest(".switch") ??
      field.closest(".joined, label") ??
      field
    ).after(said);
    return said;
  });
  if (dialog || !isTyping) first.focus({ preventScroll: true });
  for (const part of [shown[0], first]) part.scrollIntoView({ block: "nearest" });
}
