// The three pages, and which one the address asks for.

import { followAlerts } from "./alerts.js";
import { resumeJobs } from "./api.js";
import { setUpCameras, showScan } from "./cameras_page.js";
import { setUpDanger, showRating } from "./danger_page.js";
import { openRun, openUnlessBusy, setUpForecasts } from "./forecast_page.js";
import { listFiles, setUpForms } from "./forms.js";
import { setUpLandscapes } from "./landscape_choice.js";
import { action } from "./messages.js";
import { showPage } from "./pages.js";
import { listRuns } from "./saved_runs.js";

const SHOWN_BY = {
  runs: openUnlessBusy,
  "alerts/forecast": openUnlessBusy,
  demo: openUnlessBusy,
  danger: showRating,
  scans: showScan,
};

async function resume([route, result]) {
  const done = await result;
  await Promise.all([listFiles(), listRuns()]);
  await SHOWN_BY[route]?.(done);
}

async function followAddress() {
  const [name, query] = location.hash.slice(1).split("?");
  showPage(name);
  const run = new URLSearchParams(query).get("run");
  if (run) await openRun(run);
}

action(async () => {
  setUpForms();
  setUpLandscapes();
  setUpDanger();
  setUpCameras();
  followAlerts();
  await Promise.all([setUpForecasts(), listFiles()]);
  window.onhashchange = action(followAddress);
  await Promise.all([followAddress(), ...resumeJobs().map(resume)]);
})();
