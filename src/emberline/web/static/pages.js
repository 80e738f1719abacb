import { byId } from "./dom.js";

export function showPage(asked) {
  const name = byId(`${asked}-page`) ? asked : "forecast";
  for (const page of document.querySelectorAll(".page")) page.hidden = page.id !== `${name}-page`;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  }
}
