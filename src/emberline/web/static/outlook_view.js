// The outlook of many stations: its form, and the page that it makes.

import { remember } from "./address.js";
import { fileAddress, get, job, turns, within } from "./api.js";
import { bringIntoView, byId, element } from "./dom.js";
import { day, today } from "./format.js";
import { checkForm, fillForm, listFiles, onceAtATime, readForm } from "./forms.js";
import { nameOf, onDeleted, onKept } from "./kept.js";
import { markOnShow } from "./kept_list.js";
import { action, say } from "./messages.js";

const form = byId("outlook-form");
const nextOutlook = turns();
let shown;

/** With no outlook, the place is cleared. */
function show(outlook) {
  shown = outlook;
  byId("outlook").querySelector("iframe")?.remove();
  byId("outlook").hidden = !outlook;
  byId("no-outlook").hidden = !!outlook;
  markOnShow("outlook", outlook?.path);
  remember("danger", { outlook: outlook?.path });
  if (!outlook) return;
  const src = fileAddress(outlook.page);
  byId("outlook-page").href = src;
  byId("outlook-table").href = fileAddress(outlook.table);
  // A new frame, since a change of an old one's address would be a step for Back to undo.
  byId("outlook").append(element("iframe", { title: "The outlook", src }));
  showName();
  bringIntoView(byId("outlook"));
}

function showName() {
  if (!shown) return;
  byId("outlook-name").textContent = nameOf(shown.path);
  byId("outlook-age").textContent =
    shown.today < today() ? `“Today” in this outlook is ${day(shown.today)}, which is past.` : "";
}

const makeOnce = onceAtATime(async (request) => {
  const wanted = nextOutlook();
  const outlook = await job("outlooks", request);
  await listFiles();
  if (wanted.aborted) say("An outlook is finished, and is among the saved ones.");
  else show(outlook);
});

export async function openOutlook(path) {
  if (path === shown?.path) return;
  const outlook = await within(nextOutlook(), get("outlook", { path }));
  if (outlook.request) {
    form.reset();
    fillForm(form, outlook.request);
  }
  show(outlook);
}

export function setUpOutlooks() {
  form.onsubmit = action((event) => {
    event.preventDefault();
    checkForm(form);
    return makeOnce(readForm(form));
  });
  onKept(showName);
  onDeleted((path) => path === shown?.path && show(undefined));
}
