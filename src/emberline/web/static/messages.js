// Errors and progress, shown over the page.

import { button, byId, element } from "./dom.js";

export class Cancelled extends Error {}

const closeError = () => document.querySelector(".message.error")?.remove();

function clearErrors() {
  closeError();
  for (const field of document.querySelectorAll(".wanted")) field.classList.remove("wanted");
}

function showError(error) {
  if (error instanceof Cancelled) return;
  closeError();
  const text = element("span", {}, pointAtFields(error.message));
  const shown = element("div", { className: "message error", role: "alert" }, text);
  shown.append(button("Close", () => shown.remove()));
  byId("messages").append(shown);
}

/** An event handler whose failure is shown. */
export const action =
  (work) =>
  async (...given) => {
    clearErrors();
    try {
      await work(...given);
    } catch (error) {
      showError(error);
    }
  };

export function progressBar(title, cancel) {
  const [text, bar] = [element("span", {}, title), element("progress")];
  const shown = element("div", { className: "message" }, text, bar, button("Cancel", cancel));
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

/** The library's messages name options of the command line. Name their fields instead. */
function pointAtFields(message) {
  return message.replace(/--[a-z-]+/g, (option) => {
    const field = document.querySelector(
      `.page:not([hidden]) [data-option="${option}"]:enabled, dialog[open] [data-option="${option}"]`,
    );
    if (!field) return option;
    field.classList.add("wanted");
    field.closest("details")?.setAttribute("open", "");
    return `“${field.closest("label").firstChild.textContent}”`;
  });
}
