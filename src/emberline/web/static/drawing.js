// What a click on the map does: light a fire, draw a perimeter or a fire line, or ask.

import { byId, choose, chosen } from "./dom.js";
import { dot, lonLatOf, map } from "./map.js";

const HINTS = {
  ignite: "Click where the fire starts.",
  perimeter: "Click round the fire, then double-click to finish.",
  line: "Click along the line, then double-click to finish.",
  ask: "Click a place to see when the fire reaches it.",
};
const LEAST_CORNERS = { perimeter: 3, line: 2 };
const SAME_SPOT_PX = 6;

const sketch = L.layerGroup().addTo(map);
let corners = [];

export function pickTool(tool) {
  choose("tool", tool);
  byId("hint").textContent = HINTS[tool];
  for (const drawn in LEAST_CORNERS) byId(`load-${drawn}`).hidden = tool !== drawn;
  setCorners([]);
}

function setCorners(places) {
  corners = places;
  const color = chosen("tool") === "line" ? "#1456c8" : "#1d2329";
  sketch
    .clearLayers()
    .addLayer(L.polyline(corners, { color, dashArray: "6 6", interactive: false }));
  for (const corner of corners) sketch.addLayer(dot(corner, color));
  byId("finish").hidden = !(corners.length >= LEAST_CORNERS[chosen("tool")]);
}

/** `handlers` has a function for each tool, which is given a place or a GeoJSON geometry. */
export function setUpDrawing(handlers) {
  function finish() {
    if (byId("finish").hidden) return;
    const [tool, points] = [chosen("tool"), corners.map(lonLatOf)];
    setCorners([]);
    handlers[tool](
      tool === "line"
        ? { type: "LineString", coordinates: points }
        : { type: "Polygon", coordinates: [[...points, points[0]]] },
    );
  }

  map.on("click", ({ latlng, containerPoint, originalEvent }) => {
    const tool = chosen("tool");
    const isRepeat = originalEvent.detail > 1;
    if (!(tool in LEAST_CORNERS)) return isRepeat || handlers[tool](lonLatOf(latlng));
    const last = corners.length && map.latLngToContainerPoint(corners.at(-1));
    if (last && last.distanceTo(containerPoint) < SAME_SPOT_PX) finish();
    else setCorners([...corners, latlng]);
  });
  byId("finish").onclick = finish;
  document.addEventListener("keydown", ({ key }) => key === "Escape" && setCorners([]));
  for (const radio of document.getElementsByName("tool"))
    radio.onchange = () => pickTool(radio.value);
  pickTool("ignite");
}
