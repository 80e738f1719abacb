// The Danger page: the form that rates a station, and the way from the address to what it names.

import { remember } from "./address.js";
import { get, job, turns, within } from "./api.js";
import { followSystem } from "./danger_systems.js";
import { byId, choose, chosen } from "./dom.js";
import { checkForm, chooseFile, fillForm, listFiles, onceAtATime, readForm } from "./forms.js";
import { onDeleted } from "./kept.js";
import { action, say } from "./messages.js";
import { openOutlook, setUpOutlooks } from "./outlook_view.js";
import { closeRating, setUpRatingView, shownRating, showRating, showView } from "./rating_view.js";

const form = byId("danger-form");
const nextRating = turns();
/** What the form asked for when it made the rating on show, if it did. */
let madeBy;

const request = () => ({ ...readForm(form), train: chosen("-chance") === "train" });

/** A field that is half written is a change too. */
function isAsItWas() {
  try {
    return JSON.stringify(request()) === madeBy;
  } catch {
    return false;
  }
}

function followForm() {
  followSystem(form);
  for (const way of ["train", "model"]) byId(`chance-${way}`).disabled = chosen("-chance") !== way;
  byId("form-changed").hidden = isAsItWas();
}

/** It goes on whatever is edited or opened meanwhile. Only its Cancel stops it. */
const rateOnce = onceAtATime(async (asked) => {
  const wanted = nextRating();
  const rating = await job("danger", asked);
  await listFiles();
  if (wanted.aborted) return say("A rating is finished, and is among the saved ones.");
  madeBy = JSON.stringify(asked);
  followForm();
  await showRating(rating);
});

function rate(event) {
  event.preventDefault();
  checkForm(form);
  return rateOnce(request());
}

function takeRequest({ train, ...settings }) {
  form.reset();
  // A request leaves out its system's usual fuel model, which is not the first in the list.
  form["site.fuel_model"].value = "";
  choose("-chance", settings.model ? "model" : train || settings.fires ? "train" : "none");
  const unshown = fillForm(form, settings);
  followForm();
  madeBy = Object.keys(unshown).length ? undefined : JSON.stringify(request());
}

function showHalf(half) {
  choose("-danger-view", half);
  for (const part of document.querySelectorAll("#danger-page [data-view]"))
    part.hidden = part.dataset.view !== half;
  remember("danger", { show: half });
}

export async function openDanger({ show, outlook, ...state }) {
  showHalf((show ? show === "outlook" : outlook) ? "outlook" : "station");
  await Promise.all([outlook && openOutlook(outlook), openRating(state)]);
}

async function openRating({ rating: path, model, ...view }) {
  if (model) {
    choose("-chance", "model");
    chooseFile(form.model, model);
    form.model.focus();
  } else if (path && path === shownRating()) await showView(view);
  else if (path) {
    const rating = await within(nextRating(), get("danger", { path }));
    madeBy = undefined;
    if (rating.request) takeRequest(rating.request);
    followForm();
    await showRating(rating, view);
  }
}

export function setUpDanger() {
  form.onsubmit = action(rate);
  form.onchange = followForm;
  followForm();
  setUpRatingView();
  setUpOutlooks();
  for (const radio of document.getElementsByName("-danger-view"))
    radio.onchange = () => showHalf(radio.value);
  onDeleted((path) => path === shownRating() && closeRating());
}
