// The form that rates a station, and the way from it, or from the address, to a rating.

import { get, job, turns, within } from "./api.js";
import { byId, choose, chosen } from "./dom.js";
import { checkForm, chooseFile, fillForm, listFiles, onceAtATime, readForm } from "./forms.js";
import { onDeleted } from "./kept.js";
import { action, say } from "./messages.js";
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
  choose("-chance", settings.model ? "model" : train || settings.fires ? "train" : "none");
  const unshown = fillForm(form, settings);
  followForm();
  madeBy = Object.keys(unshown).length ? undefined : JSON.stringify(request());
}

export async function openDanger({ rating: path, model, ...view }) {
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
  setUpRatingView();
  onDeleted((path) => path === shownRating() && closeRating());
}
