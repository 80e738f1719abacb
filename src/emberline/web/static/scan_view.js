// The scan that is on show: its pictures, and what was found in each.

import { remember } from "./address.js";
import { address, fileAddress } from "./api.js";
import { bringIntoView, byId, element, fillList, link } from "./dom.js";
import { nameOf, onKept } from "./kept.js";
import { markOnShow } from "./kept_list.js";

let scan;

export const shownScan = () => scan?.path;

const fileOf = ({ stem }, ending) => `${scan.path}/pictures/${stem}_${ending}`;
const nameOfPicture = ({ file, time_s }) =>
  time_s === null ? file : `${file} at ${time_s.toFixed(1)} s`;
/** One just under the usual threshold must not seem to reach it. */
const score = (value) => (value < 0.5 ? Math.min(value, 0.49) : value).toFixed(2);

function finding({ fire, boxes }) {
  if (!fire) return "nothing found";
  const kinds = ["flame", "smoke"].filter((kind) => boxes.some((box) => box.kind === kind));
  return kinds.join(" and ") || "flame or smoke";
}

function thumbnail(picture, index) {
  const name = `${nameOfPicture(picture)}: ${finding(picture)}`;
  const src = address("thumbnail", { path: fileOf(picture, "overlay.jpg") });
  const short = picture.time_s === null ? picture.file : `${picture.time_s.toFixed(1)} s`;
  const choice = element("input", { type: "radio", name: "-picture", ariaLabel: name });
  choice.onchange = () => showPicture(index);
  return element(
    "label",
    { className: picture.fire ? "found" : "", title: name },
    choice,
    element("img", { loading: "lazy", alt: "", src }),
    element("span", {}, picture.fire ? finding(picture).replace(" and", ",") : short),
  );
}

export function showPicture(asked) {
  const index = scan.pictures[asked] ? +asked : Math.max(scan.pictures.findIndex(({ fire }) => fire), 0);
  const picture = scan.pictures[index];
  byId("thumbnails").children[index].control.checked = true;
  byId("scan-picture").src = fileAddress(fileOf(picture, "overlay.jpg"));
  byId("scan-caption").textContent = `${nameOfPicture(picture)}: ${finding(picture)}.`;
  byId("scan-scores").textContent =
    `How sure the detector is, from 0 to 1: flame ${score(picture.flame)}, smoke ${score(picture.smoke)}. ` +
    "Flame is drawn in pink, and smoke in blue.";
  byId("scan-files").replaceChildren(
    link("Flame mask", fileAddress(fileOf(picture, "flame.png"))),
    link("Smoke mask", fileAddress(fileOf(picture, "smoke.png"))),
    link("Table", fileAddress(`${scan.path}/scan.csv`)),
  );
  remember("cameras", { scan: scan.path, picture: index + 1 });
}

export function showScan(result, index) {
  scan = result;
  const [all, found] = [scan.pictures.length, scan.pictures.filter(({ fire }) => fire).length];
  const among = all > 1 ? ` in ${found ? `${found} of` : "any of"} ${all} pictures` : "";
  const unread = scan.errors.length ? `, but ${scan.errors.length} could not be read` : "";
  byId("verdict").textContent =
    `${found ? "Flame or smoke" : "No flame or smoke found"}${among}${unread}`;
  fillList("scan-errors", scan.errors);
  byId("thumbnails").replaceChildren(...scan.pictures.map(thumbnail));
  byId("thumbnails").hidden = all === 1;
  showName();
  showPicture(index);
  markOnShow("scan", scan.path);
  byId("scan").hidden = false;
  byId("thumbnails").scrollTop = byId("thumbnails").querySelector(":has(:checked)").offsetTop - 40;
  bringIntoView(byId("scan"));
}

export function closeScan() {
  scan = undefined;
  byId("scan").hidden = true;
  markOnShow("scan");
  remember("cameras", { scan: "", picture: "" });
}

function showName() {
  byId("scan-name").textContent = scan ? nameOf(scan.path) : "";
}

onKept(showName);
