// Files and whole folders that are dropped on the page.

import { action } from "./messages.js";

const promised = (call) => new Promise(call);

/** Each is named by its path from what was dropped. */
async function filesOf(entry) {
  if (entry.isFile) {
    const file = await promised((found, failed) => entry.file(found, failed));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const [reader, files] = [entry.createReader(), []];
  // A folder is read a hundred entries at a time.
  for (;;) {
    const entries = await promised((found, failed) => reader.readEntries(found, failed));
    if (!entries.length) return files;
    files.push(...(await Promise.all(entries.map(filesOf))).flat());
  }
}

export function onDrop(place, use) {
  place.ondragover = (event) => {
    event.preventDefault();
    place.classList.add("over");
  };
  place.ondragleave = () => place.classList.remove("over");
  place.ondrop = action(async (event) => {
    event.preventDefault();
    place.classList.remove("over");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    // What was never on a disk, such as another page's picture, has no entry.
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesOf(entry) : [item.getAsFile()];
    });
    const files = (await Promise.all(found)).flat();
    if (!files.length) throw new Error("No file is among what was dropped.");
    await use(files);
  });
}
