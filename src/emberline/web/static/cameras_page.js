// Flame and smoke in dropped pictures and videos, and watching a recording.

import { refreshAlerts } from "./alerts.js";
import { fileAddress, job, turns, upload } from "./api.js";
import { byId, fillList, link } from "./dom.js";
import { percent } from "./format.js";
import { listFiles, onUpload, readForm } from "./forms.js";
import { action } from "./messages.js";

const nextScan = turns();
let scan;

function showPicture() {
  const { file, stem, time_s, flame, smoke, fire } = scan.pictures[byId("scan-frame").value];
  const own = (ending) => fileAddress(`${scan.path}/pictures/${stem}_${ending}`);
  byId("scan-picture").src = own("overlay.jpg");
  byId("scan-caption").textContent =
    `${file}${time_s === null ? "" : ` at ${time_s.toFixed(1)} s`}: ${fire ? "fire" : "nothing found"}. ` +
    `Flame ${percent(flame)} (pink), smoke ${percent(smoke)} (blue).`;
  byId("scan-files").replaceChildren(
    link("Flame mask", own("flame.png")),
    link("Smoke mask", own("smoke.png")),
    link("Table", fileAddress(`${scan.path}/scan.csv`)),
  );
}

async function scanUpload({ folder }) {
  byId("scan").hidden = true;
  const request = { path: folder, interval_s: byId("interval").valueAsNumber };
  showScan(await job("scans", request, nextScan()));
}

export function showScan(result) {
  scan = result;
  const [all, found] = [scan.pictures.length, scan.pictures.filter(({ fire }) => fire).length];
  const among = all > 1 ? ` in ${found ? `${found} of` : "any of"} ${all} pictures` : "";
  const unread = scan.errors.length ? `, but ${scan.errors.length} could not be read` : "";
  byId("verdict").textContent =
    `${found ? "Flame or smoke" : "No flame or smoke found"}${among}${unread}`;
  fillList("scan-errors", scan.errors);
  const first = Math.max(
    scan.pictures.findIndex(({ fire }) => fire),
    0,
  );
  Object.assign(byId("scan-frame"), { max: all - 1, value: first, hidden: all === 1 });
  showPicture();
  byId("scan").hidden = false;
}

async function watchRecording(event) {
  event.preventDefault();
  byId("watched").textContent = "";
  const { frames, alerts, notes } = await job("watches", readForm(event.target));
  byId("watched").textContent = [`Frames watched: ${frames}. Alerts: ${alerts}.`, ...notes].join(
    " ",
  );
  await Promise.all([refreshAlerts(), listFiles()]);
}

export function setUpCameras() {
  const [drop, form] = [byId("drop"), byId("watch-form")];
  onUpload(drop.lastChild, scanUpload);
  drop.ondragover = (event) => {
    event.preventDefault();
    drop.classList.add("over");
  };
  drop.ondragleave = () => drop.classList.remove("over");
  drop.ondrop = action(async (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    await scanUpload(await upload(event.dataTransfer.files));
  });
  byId("scan-frame").oninput = showPicture;
  onUpload(
    byId("watch-files"),
    ({ folder, files }) => (form.source.value = files.length > 1 ? folder : files[0]),
  );
  form.onsubmit = action(watchRecording);
}
