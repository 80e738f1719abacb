// The list of alerts, kept up to date, and what an operator does with each.

import { remember } from "./address.js";
import { forecastButtons, mapButtons, markAlerts } from "./alert_map.js";
import { isNew, title, when, where } from "./alert_words.js";
import { fileAddress, get, post } from "./api.js";
import { ask } from "./asking.js";
import { hideCameras, showCameras } from "./camera_states.js";
import { bringIntoView, button, byId, element, fillList, refill } from "./dom.js";
import { nameOf, onDeleted, onKept, refreshKept } from "./kept.js";
import { markOnShow } from "./kept_list.js";
import { action } from "./messages.js";
import { onUnitsChange } from "./units.js";

const EVERY_MS = 3000;

/** `only` is the file whose alerts alone are listed. The count and the map are always of all. */
let only, known, latest;
let asked = 0;

const mark = ({ file, index }, given) => post("alerts/mark", { file, index, mark: given });

const dismiss = ({ file, index, dismissed }) =>
  post("alerts/dismiss", { file, index, undo: !!dismissed });

async function removeAlert(alert) {
  const effect = "It leaves the list and the map. Its line stays in the camera's file.";
  const body = [`${title(alert)}, ${when(alert)}.`, effect].map((text) => element("p", {}, text));
  if (await ask("Remove this alert?", body, "Remove")) await mark(alert, "removed");
}

const thenRefresh = (work) =>
  action(async () => {
    await work();
    await refreshAlerts();
  });

function verbs(alert) {
  const { acknowledged, dismissed } = alert;
  const made = [
    button(
      acknowledged ? "Take back" : "Acknowledge",
      thenRefresh(() => mark(alert, acknowledged ? null : "acknowledged")),
      isNew(alert) ? "primary" : "",
    ),
    button(dismissed ? "Not false" : "Mark as false", thenRefresh(() => dismiss(alert))),
    button("Remove", thenRefresh(() => removeAlert(alert))),
  ];
  made.forEach((each, place) => (each.dataset.key = `${alert.file} ${alert.index} ${place}`));
  return made;
}

function entry(alert) {
  const tags = { New: isNew(alert), Acknowledged: alert.acknowledged, False: alert.dismissed };
  const marks = Object.keys(tags)
    .filter((tag) => tags[tag])
    .map((tag) => element("span", { className: tag === "New" ? "tag urgent" : "tag" }, tag));
  const src = alert.picture && fileAddress(alert.picture);
  const picture = src
    ? element("a", { href: src, target: "_blank" }, element("img", { loading: "lazy", alt: title(alert), src }))
    : "";
  return element(
    "section",
    { className: `alert${alert.acknowledged || alert.dismissed ? " seen" : ""}` },
    element("h2", {}, title(alert), ...marks),
    element("p", { className: "muted" }, when(alert)),
    element("div", { className: "row" }, ...verbs(alert)),
    picture,
    element("p", {}, where(alert)),
    element("div", { className: "row" }, ...mapButtons(alert), ...forecastButtons(alert)),
  );
}

function showCount(text, isUrgent) {
  Object.assign(byId("alert-count"), { textContent: text, hidden: !text });
  byId("alert-count").classList.toggle("urgent", isUrgent);
  // So that it is seen from another of the browser's tabs.
  document.title = (isUrgent ? `(${text}) ` : "") + document.title.replace(/^\(.*\) /, "");
}

function redraw() {
  if (!latest) return;
  const { all, own = all, cameras } = latest;
  const [fresh, down] = [all.alerts.filter(isNew).length, showCameras(cameras)];
  const urgent = [fresh && `${fresh} new`, down && `${down} down`].filter(Boolean).join(", ");
  showCount(urgent || all.alerts.length || "", !!urgent);
  const words = (alert) => [title(alert), when(alert), where(alert)];
  const state = JSON.stringify([all, own, only && nameOf(only), all.alerts.map(words)]);
  if (state === known) return;
  known = state;
  fillList("alert-errors", own.errors);
  byId("only-watch").hidden = !only;
  byId("only-name").textContent = only ? `Only ${nameOf(only)}: ${own.alerts.length || "no"} listed.` : "";
  byId("no-alerts").hidden = own.alerts.length > 0 || !!only;
  byId("more-alerts").hidden = !own.has_more;
  byId("acknowledge-all").hidden = own.alerts.filter(isNew).length < 2;
  byId("acknowledge-all").onclick = thenRefresh(async () => {
    for (const alert of own.alerts.filter(isNew)) await mark(alert, "acknowledged");
  });
  refill(byId("alerts"), own.alerts.map(entry));
  markAlerts(all.alerts);
}

export async function refreshAlerts() {
  const turn = ++asked;
  const [all, cameras, own] = await Promise.all([
    get("alerts"),
    get("cameras"),
    only && get("alerts", { file: only }).catch(({ message }) => ({ alerts: [], errors: [message] })),
  ]);
  if (turn < asked) return;
  latest = { all, cameras, own };
  redraw();
}

export const shownWatch = () => only;

/** Those of one watch's file, or with none, of all. */
export async function showAlertsOf(file, notes = []) {
  only = file;
  fillList("only-notes", notes);
  markOnShow("watch", file);
  remember("cameras", { watch: file });
  await refreshAlerts();
  if (file) bringIntoView(byId("only-watch"));
}

/** A page that cannot reach the server must not look like one with no news. */
async function poll() {
  try {
    const before = latest?.cameras.length;
    await refreshAlerts();
    if (before !== undefined && latest.cameras.length !== before) await refreshKept();
  } catch (error) {
    known = latest = undefined;
    fillList("alert-errors", [`New alerts are not being shown. ${error.message}`]);
    showCount("offline", true);
    hideCameras();
  }
  setTimeout(poll, EVERY_MS);
}

export function followAlerts() {
  byId("all-watches").onclick = action(() => showAlertsOf());
  onDeleted((path) => (path === only ? showAlertsOf() : refreshAlerts()));
  onKept(redraw);
  onUnitsChange(redraw);
  poll();
}
