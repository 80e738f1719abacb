// Scanning dropped pictures and videos, and watching a recording.

import { showAlertsOf, shownWatch } from "./alerts.js";
import { get, job, turns, upload, within } from "./api.js";
import { byId, fillList } from "./dom.js";
import { onDrop } from "./dropping.js";
import { checkForm, chooseFile, fillForm, listFiles, onceAtATime, onUpload, readForm } from "./forms.js";
import { onDeleted } from "./kept.js";
import { action, FieldError, say } from "./messages.js";
import { closeScan, shownScan, showPicture, showScan } from "./scan_view.js";

const form = byId("watch-form");
const nextScan = turns();

/** A scan goes on when another is opened, and is then only listed. */
async function scanUpload({ folder }) {
  closeScan();
  const wanted = nextScan();
  checkForm(byId("scan-form"));
  const scan = await job("scans", readForm(byId("scan-form"), { path: folder }));
  await listFiles();
  if (wanted.aborted) say("The scan is finished, and is among the saved ones.");
  else showScan(scan);
}

function takeRecording({ recordings }) {
  if (recordings.length > 1)
    throw new FieldError(form.source, `These are ${recordings.length} recordings. Choose one.`);
  chooseFile(form.source, recordings[0]);
}

const watchOnce = onceAtATime(async (request) => {
  fillList("watched", []);
  const { frames, alerts, notes } = await job("watches", request);
  fillList("watched", [`Frames watched: ${frames}. Alerts: ${alerts}.`, ...notes]);
  await listFiles();
  await showAlertsOf();
});

function watchRecording(event) {
  event.preventDefault();
  checkForm(form);
  return watchOnce(readForm(form));
}

const followForm = () => (byId("pose").disabled = !form["-placed"].checked);

/** So that a camera's pose need be typed only once. */
function takeRequest(request) {
  form.reset();
  fillForm(form, request);
  form["-placed"].checked = !!request.camera;
  followForm();
}

export async function openCameras({ scan, picture, watch }) {
  if (scan && scan === shownScan()) showPicture(picture - 1);
  else if (scan) showScan(await within(nextScan(), get("scan", { path: scan })), picture - 1);
  if (watch === shownWatch()) return;
  const { request, notes } = watch ? await get("watch", { path: watch }) : {};
  if (request) takeRequest(request);
  await showAlertsOf(watch, notes);
}

export function setUpCameras() {
  for (const id of ["scan-files-input", "scan-folder"]) onUpload(byId(id), scanUpload);
  for (const id of ["watch-files", "watch-folder"]) onUpload(byId(id), takeRecording);
  onDrop(byId("drop"), async (files) => scanUpload(await upload(files, "pictures")));
  onDrop(form, async (files) => {
    const stored = await upload(files, "recording");
    await listFiles();
    takeRecording(stored);
  });
  byId("scan-form").onsubmit = (event) => event.preventDefault();
  form.onsubmit = action(watchRecording);
  form["-placed"].onchange = followForm;
  byId("to-scans").onclick = () => byId("scan-files-input").focus();
  onDeleted((path) => path === shownScan() && closeScan());
}
