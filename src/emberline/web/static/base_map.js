// An online map beneath the relief. Nothing is asked of its server until the user turns it on.

import { byId } from "./dom.js";
import { map } from "./map.js";
import { say } from "./messages.js";

export function setUpBaseMap() {
  const box = byId("show-base-map");
  if (!box) return;
  map.createPane("base").style.zIndex = 150;
  // Providers ask to be told which site uses their tiles, and the origin alone tells them.
  const options = { pane: "base", maxNativeZoom: 19, maxZoom: 20, referrerPolicy: "origin" };
  const tiles = L.tileLayer(box.dataset.url, { ...options, updateWhenIdle: true, keepBuffer: 0 });
  const tellFailure = () =>
    say("The online map does not answer. The rest of the map works without it.");
  box.checked = false;
  box.onchange = () => {
    byId("base-map-credit").hidden = !box.checked;
    byId("map").classList.toggle("over-base-map", box.checked);
    tiles.off("tileerror");
    if (box.checked) tiles.once("tileerror", tellFailure).addTo(map);
    else tiles.remove();
  };
}
