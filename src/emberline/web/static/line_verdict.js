// Whether the fire lines hold, in words and on the map.

import { byId } from "./dom.js";
import { percent } from "./format.js";
import { markKey, setKeys } from "./legend.js";
import { map, shapesLayer } from "./map.js";

map.createPane("verdict").style.zIndex = 420;
const marks = L.layerGroup().addTo(map);

function verdict({ reached, passed }, members) {
  if (!reached) return "The fire does not reach the lines in this forecast.";
  if (!passed) return "The fire gets past the lines nowhere in this forecast. Real lines do fail.";
  const share = passed < 0.01 ? "under 1%" : `at least ${percent(passed)}`;
  const who = members > 1 ? `In ${share} of members the` : "The";
  return `${who} fire gets past a line, across it or round its end.`;
}

/** With no `lines`, take it away. */
export function showLineVerdict(lines, members) {
  const isPassed = lines?.stretches.features.length > 0;
  marks.clearLayers();
  byId("line-verdict").textContent = lines ? verdict(lines, members) : "";
  byId("line-verdict").classList.toggle("passed", isPassed);
  setKeys("line", [isPassed && markKey("line-passed", "line that fire gets past")]);
  if (!isPassed) return;
  for (const className of ["line-passed-ground", "line-passed"]) {
    marks.addLayer(shapesLayer(lines.stretches, { className }, "verdict"));
  }
}
