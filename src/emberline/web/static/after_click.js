// Pressing on one field ends the edit of another, and what follows can move the form.

const LONGEST_CLICK_MS = 600;

/** Gives a wrapper of handlers, which makes them wait until a click within `area` is over. */
export function afterClicksIn(area) {
  let waiting, timer;
  function release() {
    const held = waiting ?? [];
    waiting = undefined;
    clearTimeout(timer);
    for (const handle of held) handle();
  }
  area.addEventListener("pointerdown", () => {
    release();
    [waiting, timer] = [[], setTimeout(release, LONGEST_CLICK_MS)];
  });
  document.addEventListener("click", release, { capture: true });
  return (handler) => (event) => (waiting ? waiting.push(() => handler(event)) : handler(event));
}
