// A daily series as a line, with a mark on one day.

import { day } from "./format.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [280, 46, 10, 24];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Days without a value leave a gap. `pick` is given the index of a clicked day. */
export function dailyChart({ dates, values, marked, width, pick }) {
  const highest = values.reduce((most, value) => Math.max(most, value ?? 0), 0) || 1;
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  const step = [1, 2, 5, 10].map((digit) => digit * power).find((size) => size >= highest / 5);
  const lines = Math.ceil(highest / step);
  const gap = (width - LEFT - 8) / Math.max(dates.length - 1, 1);
  const x = (index) => LEFT + index * gap;
  const y = (value) => HEIGHT - BOTTOM - (value / (lines * step)) * (HEIGHT - TOP - BOTTOM);

  const chart = shape("svg", { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img" });
  for (let line = 0; line <= lines; line++) {
    const level = +(line * step).toPrecision(6);
    chart.append(shape("path", { d: `M${LEFT} ${y(level)}H${width}`, stroke: "#e4e7ea" }));
    chart.append(shape("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, level));
  }
  for (const [share, anchor] of [
    [0, "start"],
    [0.25, "middle"],
    [0.5, "middle"],
    [0.75, "middle"],
    [1, "end"],
  ]) {
    const index = Math.round(share * (dates.length - 1));
    chart.append(
      shape("text", { x: x(index), y: HEIGHT - 5, "text-anchor": anchor }, day(dates[index])),
    );
  }
  const move = (index) => (values[index - 1] == null ? "M" : "L");
  const d = values
    .map((value, index) => (value === null ? "" : `${move(index)}${x(index)} ${y(value)}h0`))
    .join("");
  chart.append(
    shape("path", {
      d,
      fill: "none",
      stroke: "#c2410c",
      "stroke-width": 1.4,
      "stroke-linejoin": "round",
      "stroke-linecap": "round",
    }),
  );
  if (marked >= 0)
    chart.append(shape("path", { d: `M${x(marked)} ${TOP}V${y(0)}`, stroke: "#1d2329" }));
  chart.onclick = ({ clientX }) => {
    const box = chart.getBoundingClientRect();
    const index = Math.round(((clientX - box.left) * (width / box.width) - LEFT) / gap);
    pick(Math.min(Math.max(index, 0), dates.length - 1));
  };
  return chart;
}
