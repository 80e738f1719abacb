// Starts the pages, and opens what the address asks for.

import { followAddress } from "./address.js";
import { openAlert } from "./alert_map.js";
import { followAlerts } from "./alerts.js";
import { resumeJobs } from "./api.js";
import { openCameras, setUpCameras } from "./cameras_page.js";
import { openDanger, setUpDanger } from "./danger_page.js";
import { openUnlessBusy, setUpForecasts } from "./forecast_page.js";
import { listFiles, setUpForms } from "./forms.js";
import { setUpKeptLists } from "./kept_list.js";
import { setUpLandscapes } from "./landscape_choice.js";
import { action } from "./messages.js";
import { openForecast } from "./saved_runs.js";

const OPENERS = {
  async forecast(state) {
    await openForecast(state);
    await openAlert(state);
  },
  danger: openDanger,
  cameras: openCameras,
};
const SHOWN_BY = {
  runs: openUnlessBusy,
  "alerts/forecast": openUnlessBusy,
  demo: openUnlessBusy,
  danger: ({ path }) => openDanger({ rating: path }),
  outlooks: ({ path }) => openDanger({ outlook: path }),
  scans: ({ path }) => openCameras({ scan: path }),
  watches: ({ file }) => openCameras({ watch: file }),
};

async function resume([route, result]) {
  const done = await result;
  await listFiles();
  await SHOWN_BY[route]?.(done);
}

action(async () => {
  setUpForms();
  setUpKeptLists();
  setUpLandscapes();
  setUpDanger();
  setUpCameras();
  await Promise.all([setUpForecasts(), listFiles()]).finally(followAlerts);
  // The command line may have written more since.
  window.onhashchange = action(() => Promise.all([followAddress(OPENERS), listFiles()]));
  await Promise.all([followAddress(OPENERS), ...resumeJobs().map(resume)]);
})();
