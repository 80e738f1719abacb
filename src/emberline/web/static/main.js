// The three pages, and which one the address asks for.

import { followAlerts } from "./alerts.js";
import { setUpCameras } from "./cameras_page.js";
import { setUpDanger } from "./danger_page.js";
import { openRun, setUpForecasts } from "./forecast_page.js";
import { listFiles, setUpForms } from "./forms.js";
import { action } from "./messages.js";
import { showPage } from "./pages.js";

async function followAddress() {
  const [name, query] = location.hash.slice(1).split("?");
  showPage(name);
  const run = new URLSearchParams(query).get("run");
  if (run) await openRun(run);
}

action(async () => {
  setUpForms();
  setUpDanger();
  setUpCameras();
  followAlerts();
  await Promise.all([setUpForecasts(), listFiles()]);
  window.onhashchange = action(followAddress);
  await followAddress();
})();
