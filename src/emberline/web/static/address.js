// The address says which page is on show, and what that page shows: `#danger?rating=…&day=…`.

import { byId } from "./dom.js";

const tabs = new Map([...document.querySelectorAll("nav a")].map((tab) => [tab.hash.slice(1), tab]));
/** By page, what it shows now. */
const onShow = {};
let current;

const given = (state) => Object.entries(state).filter(([, value]) => (value ?? "") !== "");

export function addressOf(page, state = {}) {
  const query = new URLSearchParams(given(state)).toString().replaceAll("%2F", "/");
  return `#${page}${query && `?${query}`}`;
}

const stateIn = (address) => Object.fromEntries(new URLSearchParams(address.split("?")[1]));

/** A page's tab leads back to what it showed, even after a reload on another page. */
function pointTab(page, address) {
  tabs.get(page).href = address;
  sessionStorage.setItem(`page/${page}`, address);
}

/** Note `changes` in what a page shows. A blank value takes its key out. */
export function remember(page, changes) {
  onShow[page] = { ...onShow[page], ...changes };
  pointTab(page, addressOf(page, onShow[page]));
  if (page === current) history.replaceState(null, "", tabs.get(page).href);
}

/** Go to a page as it stands, in a step that Back undoes. */
export function turnTo(page) {
  if (page !== current) history.pushState(null, "", addressOf(page, onShow[page]));
  showPage(page);
}

/** No tab may lead to what has been deleted. */
export function forget(path) {
  for (const [page, tab] of tabs) {
    if (Object.values(stateIn(tab.hash)).includes(path)) remember(page, {});
  }
}

function showPage(name) {
  if (name !== current) scrollTo(0, 0);
  current = name;
  for (const [page, tab] of tabs) {
    byId(`${page}-page`).hidden = page !== name;
    tab.ariaCurrent = page === name ? "page" : null;
  }
  document.title = `${tabs.get(name).firstChild.textContent.trim()} · Emberline`;
}

/** Show the address's page. Its opener is given the state, unless it shows that already. */
export async function followAddress(openers) {
  const [asked] = location.hash.slice(1).split("?");
  const [page, state] = [tabs.has(asked) ? asked : "forecast", stateIn(location.hash)];
  showPage(page);
  const isNews = given(state).length && addressOf(page, state) !== addressOf(page, onShow[page]);
  try {
    if (isNews) await openers[page]?.(state);
  } catch (error) {
    remember(page, {});
    throw error;
  }
  remember(page, {});
}

for (const [page, tab] of tabs) tab.href = sessionStorage.getItem(`page/${page}`) ?? tab.href;
