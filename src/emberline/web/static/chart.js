// A daily series as a line, with a mark on one day.

import { day } from "./format.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [280, 46, 20, 24];
const DATE_WIDTH = 150;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** A day with no value is a gap, and those from `forecastFrom` on are shaded. `pick` gets an index. */
export function dailyChart({ label, dates, values, marked, forecastFrom, width, pick }) {
  const highest = values.reduce((most, value) => Math.max(most, value ?? 0), 0) || 1;
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  const step = [1, 2, 5, 10].map((digit) => digit * power).find((size) => size >= highest / 5);
  const lines = Math.ceil(highest / step);
  const gap = (width - LEFT - 8) / Math.max(dates.length - 1, 1);
  const x = (index) => LEFT + index * gap;
  const y = (value) => HEIGHT - BOTTOM - (value / (lines * step)) * (HEIGHT - TOP - BOTTOM);

  const chart = shape("svg", { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img" });
  chart.ariaLabel = `${label}, from ${day(dates[0])} to ${day(dates.at(-1))}`;
  if (forecastFrom < dates.length) {
    const from = Math.max(x(forecastFrom - 0.5), LEFT);
    chart.append(
      shape("path", { class: "ahead", d: `M${from} ${TOP}H${width}V${y(0)}H${from}z`, fill: "#dbe6fb" }),
      shape("text", { x: width, y: TOP - 6, "text-anchor": "end" }, "Shaded days are forecast"),
    );
  }
  for (let line = 0; line <= lines; line++) {
    const level = +(line * step).toPrecision(6);
    chart.append(shape("path", { d: `M${LEFT} ${y(level)}H${width}`, stroke: "#e4e7ea" }));
    chart.append(shape("text", { x: LEFT - 6, y: y(level) + 4, "text-anchor": "end" }, level));
  }
  const steps = Math.max(Math.min(Math.floor(width / DATE_WIDTH), 4, dates.length - 1), 1);
  for (let tick = 0; tick <= Math.min(steps, dates.length - 1); tick++) {
    const index = Math.round((tick / steps) * (dates.length - 1));
    const anchor = tick === 0 ? "start" : tick === steps ? "end" : "middle";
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
