// Errors, notices and progress.

import { button, byId, element } from "./dom.js";
import { clearFieldErrors, FieldError, markWanted, showAtFields } from "./field_errors.js";
import { inFieldsTerms } from "./field_words.js";

export { FieldError };

const NOTICED_MS = 600;

export class Cancelled extends Error {}

const closeAll = (kinds) =>
  byId("messages")
    .querySelectorAll(kinds)
    .forEach((shown) => shown.remove());

function showOverPage(className, role, text, ...buttons) {
  const shown = element("div", { className, role }, element("span", {}, text), ...buttons);
  shown.append(button("Close", () => shown.remove()));
  byId("messages").append(shown);
}

/** A notice that is no error, with any `buttons`. It stays until the user's next action. */
export function say(text, ...buttons) {
  closeAll(".notice");
  showOverPage("notice", "status", text, ...buttons);
}

const isOnShow = (field) => !field.closest("[hidden]");

/** At its field if that is on show, and else over the page. `form` is the one that was used. */
function showError(error, form) {
  if (error instanceof Cancelled) return;
  closeAll(".error");
  clearFieldErrors();
  const page = form?.closest("dialog, .page") ?? document.querySelector(".page:not([hidden])");
  const readings = [form, page].filter(Boolean).map((each) => inFieldsTerms(error.message, each));
  const { text, fields } = readings.find((each) => each.fields.length) ?? readings.at(-1);
  const named = fields.filter(isOnShow);
  const causes = error.causes ?? new Map(named.slice(0, 1).map((field) => [field, text]));
  if (causes.size && [...causes.keys()].every(isOnShow)) {
    named.forEach(markWanted);
    showAtFields(causes);
  } else
    showOverPage("message error", "alert", causes.size ? [...causes.values()].join(" ") : text);
}

/** An event handler whose failure is shown. */
export const action =
  (work) =>
  async (...given) => {
    closeAll(".error, .notice");
    clearFieldErrors();
    try {
      await work(...given);
    } catch (error) {
      showError(error, given[0]?.target?.form ?? given[0]?.target?.closest?.("form"));
    }
  };

/** Say what is being waited for, if it takes long enough to be noticed. */
export function waiting(title, promise) {
  let bar;
  const timer = setTimeout(() => (bar = progressBar(title)), NOTICED_MS);
  return promise.finally(() => {
    clearTimeout(timer);
    bar?.close();
  });
}

export function progressBar(title, cancel) {
  const [text, bar] = [element("span", {}, title), element("progress", { ariaLabel: title })];
  const shown = element("div", { className: "message" }, text, bar);
  const stop = () => {
    say(`${title}: cancelled.`);
    cancel();
  };
  if (cancel) shown.append(button("Cancel", stop));
  byId("messages").append(shown);
  return {
    update(stage, done, total) {
      text.textContent = stage ? `${title}: ${stage.toLowerCase()}` : title;
      if (total > 1) Object.assign(bar, { max: total, value: done });
      else bar.removeAttribute("value");
    },
    close: () => shown.remove(),
  };
}
