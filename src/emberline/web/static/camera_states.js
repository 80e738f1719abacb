// How each live camera is doing. One that is not being watched would raise no alert.

import { addressOf } from "./address.js";
import { byId, element, refill } from "./dom.js";
import { minutesAgo } from "./format.js";

const STATES = {
  faulty: ["Fault", ""],
  silent: ["Silent", "No frame comes, or its watch was killed."],
  stopped: ["Stopped", "Its watch has ended."],
  starting: ["Starting", ""],
  watching: ["Watching", ""],
};

const isDown = ({ state }) => !["watching", "starting"].includes(state);

function lastFrame({ last_frame }) {
  if (!last_frame) return "no frame yet";
  const minutes = Math.floor(minutesAgo(last_frame));
  if (minutes < 1) return "last frame within the minute";
  const at = new Date(last_frame).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return `last frame ${minutes < 120 ? `${minutes} min ago` : at}`;
}

function row(camera) {
  const [state, meaning] = STATES[camera.state];
  const name = element("a", { href: addressOf("cameras", { watch: camera.file }) }, camera.name);
  name.dataset.key = camera.file;
  return element(
    "li",
    {},
    element("span", { className: `tag ${isDown(camera) ? "urgent" : camera.state}` }, state),
    name,
    element("span", { className: "muted" }, `${camera.source} · ${lastFrame(camera)}`),
    element("p", {}, camera.fault ?? meaning),
  );
}

/** Gives how many are down. */
export function showCameras(cameras) {
  const sorted = cameras.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const [down, up] = [sorted.filter(isDown), sorted.filter((camera) => !isDown(camera))];
  byId("live").hidden = !cameras.length;
  byId("live-count").textContent = down.length
    ? `Not being watched: ${down.length} of ${cameras.length} camera${cameras.length > 1 ? "s" : ""}`
    : cameras.length > 1
      ? `All ${cameras.length} cameras are being watched`
      : "The camera is being watched";
  refill(byId("cameras-down"), down.map(row));
  refill(byId("cameras-up"), up.map(row));
  byId("working").hidden = !up.length;
  byId("working").firstElementChild.textContent = `${up.length} working`;
  return down.length;
}

/** What was last known must not pass for the present. */
export function hideCameras() {
  byId("live").hidden = true;
}
