// A question that must be answered before anything else is done.

import { button, element } from "./dom.js";

/** Whether the user pressed `verb`. Unless the `body` has a field, Enter cancels. */
export function ask(question, body, verb) {
  const dialog = element("dialog", { className: "question", ariaLabel: question });
  const cancel = button("Cancel", () => dialog.close());
  cancel.autofocus = true;
  const agree = element("button", { className: "primary", value: verb }, verb);
  const buttons = element("div", { className: "row" }, agree, cancel);
  dialog.append(element("form", { method: "dialog" }, element("h2", {}, question), ...body, buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    };
  });
}
