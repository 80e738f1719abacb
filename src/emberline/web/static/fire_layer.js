// One forecast's pixels, painted on the map for any time of the run.

import { get } from "./api.js";
import { element } from "./dom.js";
import { boundsOf, map, shapesLayer } from "./map.js";

const NONE = 65535;
export const POSSIBLE = "#e8785a40";
export const OTHER = "#1456c850";
const [FRONT, OTHER_FRONT] = ["#3a0d12ff", "#1456c8ff"];

/** As a pixel of ImageData, read as one little-endian number. */
const pixelOf = (colour) => parseInt(colour.match(/\w\w/g).reverse().join(""), 16);

async function decoded({ step, data }) {
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return { step, values: new Uint16Array(await new Response(inflated).arrayBuffer()) };
}

export class FireLayer {
  static async load(path) {
    const overlay = await get("run/overlay", { path });
    for (const name in overlay.layers) overlay.layers[name] = await decoded(overlay.layers[name]);
    return new FireLayer(overlay);
  }

  constructor(overlay) {
    const { width, height } = Object.assign(this, overlay, { bounds: boundsOf(overlay.bounds) });
    this.canvas = element("canvas", { width, height, className: "fire" });
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.onMap = L.svgOverlay(this.canvas, this.bounds, { pane: "fire" });
    const style = { className: "other-case" };
    this.otherCase = this.other_case && shapesLayer(this.other_case, style);
  }

  show(beneath = false) {
    this.onMap.addTo(map);
    if (beneath) this.onMap.bringToBack();
    else this.otherCase?.addTo(map);
  }

  hide() {
    this.onMap.remove();
    this.otherCase?.remove();
  }

  /** Probability is that of the whole run. The other layers grow with the front. */
  paint(name, minutes) {
    const { pixels } = this;
    const [arrival, early] = [this.layers.arrival.values, this.layers.arrival_early.values];
    const [values, colours, now] = [
      this.layers[name].values,
      this.#colours(name),
      this.#ticks(minutes),
    ];
    const [possible, isWhole] = [
      name === "arrival" ? pixelOf(POSSIBLE) : 0,
      name === "probability",
    ];
    for (let at = 0; at < pixels.length; at++) {
      if (isWhole || arrival[at] <= now) pixels[at] = colours[values[at]];
      else pixels[at] = early[at] <= now ? possible : 0;
    }
    this.#finish(now, isWhole ? "#ffffffff" : FRONT);
  }

  /** In one colour, to be compared with. */
  paintAsOther(minutes) {
    const [arrival, now, colour] = [
      this.layers.arrival.values,
      this.#ticks(minutes),
      pixelOf(OTHER),
    ];
    for (let at = 0; at < arrival.length; at++) this.pixels[at] = arrival[at] <= now ? colour : 0;
    this.#finish(now, OTHER_FRONT);
  }

  #ticks(minutes) {
    return Math.min(Math.round(minutes / this.layers.arrival.step), NONE - 1);
  }

  #colours(name) {
    const { bounds, colours } = this.legends[name];
    const table = new Uint32Array(NONE + 1);
    colours.forEach((colour, index) => {
      const first = index && Math.round(bounds[index] / this.layers[name].step) + 1;
      const isFaint = name === "probability" && !index;
      table.fill(pixelOf(`${colour}${isFaint ? "90" : "dc"}`), first, NONE);
    });
    return table;
  }

  #finish(now, frontColour) {
    const { pixels, width } = this;
    const [arrival, front] = [this.layers.arrival.values, pixelOf(frontColour)];
    for (let at = width; at < pixels.length - width; at++) {
      if (arrival[at] > now) continue;
      const across = arrival[at - 1] > now || arrival[at + 1] > now;
      if (across || arrival[at - width] > now || arrival[at + width] > now) pixels[at] = front;
    }
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
  }
}
