// The forecast that is on show: its layers through time, and another to compare.

import { remember } from "./address.js";
import { get } from "./api.js";
import { forgetQuestion, tellArrival } from "./arrival.js";
import { byId, choose, chosen, colourKey, element } from "./dom.js";
import { FireLayer, OTHER, POSSIBLE } from "./fire_layer.js";
import { area, clock, minutesBetween } from "./format.js";
import { markKey, setKeys } from "./legend.js";
import { showLineVerdict } from "./line_verdict.js";
import { map, shapesLayer, showMap } from "./map.js";
import { waiting } from "./messages.js";
import * as words from "./run_words.js";
import { showThreats } from "./threats.js";
import { onUnitsChange, units } from "./units.js";

const PLAY_STEP_MS = 40;
const slider = byId("time");
const firstOutline = L.layerGroup().addTo(map);
let outlined, shown, other, playing;

export const shownRun = () => shown;

export const askArrival = (place) => tellArrival(place, shown, other);

export async function loadRun(path) {
  const parts = [get("run", { path }), get("run/marks", { path }), FireLayer.load(path)];
  const [run, marks, layer] = await waiting("Drawing the forecast", Promise.all(parts));
  const warnings = [...marks.warnings, ...run.warnings];
  return { ...run, ...marks, warnings, layer, duration: minutesBetween(run.start, run.end) };
}

export function clearRun() {
  compareWith(undefined);
  shown?.layer.hide();
  outlined = shown = undefined;
  stopPlaying();
  firstOutline.clearLayers();
  setKeys("fire", []);
  showThreats();
  showLineVerdict();
  words.clearWords();
  byId("timeline").hidden = true;
}

export function showFirstOutline(result) {
  clearRun();
  outlined = result;
  firstOutline.addLayer(shapesLayer(result.outline, { className: "first-outline" }));
  words.describeOutline(result);
}

export function showRun(run) {
  clearRun();
  showMap();
  shown = run;
  words.describeRun(run);
  showThreats(run.threats);
  showLineVerdict(run.lines, run.members);
  for (const radio of document.getElementsByName("layer"))
    radio.disabled = !run.layer.layers[radio.value];
  if (!run.layer.layers[chosen("layer")]) choose("layer", "arrival");
  slider.value = slider.max = run.layer.areas_ha.length - 1;
  byId("timeline").hidden = false;
  run.layer.show();
  redraw();
}

export function compareWith(run, name = "the other run") {
  other?.layer.hide();
  forgetQuestion();
  other = run && { ...run, name };
  byId("baseline").value = run?.path ?? "";
  remember("forecast", { compare: run?.path });
  words.describeComparison(shown, other);
  run?.layer.show(true);
  if (shown) redraw();
}

function redraw() {
  const [name, minutes] = [chosen("layer"), (slider.value / slider.max) * shown.duration];
  shown.layer.paint(name, minutes);
  other?.layer.paintAsOther(minutes + minutesBetween(other.start, shown.start));
  const now = `${clock(shown.start, minutes)} · ${area(shown.layer.areas_ha[slider.value])}`;
  byId("clock").textContent = slider.ariaValueText = now;
  const { legends } = shown.layer;
  const { colours, labels } = legends[`${name}_${units()}`] ?? legends[name];
  const titles = {
    arrival: "The fire arrives",
    probability: `Chance of fire by ${clock(shown.start, shown.duration)}`,
    flame_length: "Flame length",
  };
  const keys = colours.map((colour, index) => colourKey(colour, labels[index]));
  if (name === "arrival" && shown.members > 1)
    keys.push(colourKey(POSSIBLE, "in a tenth of members"));
  if (shown.other_case)
    keys.push(markKey("other-case", `at the end, ${words.caseName(shown.other_case.fought)}`));
  if (other) keys.push(colourKey(OTHER, other.name));
  setKeys("fire", [element("b", {}, titles[name]), ...keys]);
}

function stopPlaying() {
  clearInterval(playing);
  playing = undefined;
  byId("play").textContent = "Play";
}

byId("play").onclick = () => {
  if (playing) return stopPlaying();
  if (slider.value === slider.max) slider.value = 0;
  byId("play").textContent = "Pause";
  playing = setInterval(() => {
    slider.stepUp();
    redraw();
    if (slider.value === slider.max) stopPlaying();
  }, PLAY_STEP_MS);
};
onUnitsChange(() => {
  forgetQuestion();
  if (outlined) words.describeOutline(outlined);
  if (!shown) return;
  words.describeRun(shown);
  words.describeComparison(shown, other);
  redraw();
});
slider.oninput = redraw;
for (const radio of document.getElementsByName("layer")) radio.onchange = redraw;
