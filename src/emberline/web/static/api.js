// The server's JSON API.

import { Cancelled, progressBar } from "./messages.js";

const NO_SERVER = "The server does not answer. Is `emberline serve` still running?";

export const address = (route, query) =>
  `api/${route}${query ? `?${new URLSearchParams(query)}` : ""}`;

export const fileAddress = (path) => address("file", { path });

function answer(status, text) {
  if (status === 413) throw new Error("This is more than the server takes in one request.");
  const body = text.match(/^[[{]/) ? JSON.parse(text) : null;
  if (status >= 400) throw new Error(body?.detail ?? `The server failed (${status}): see its log.`);
  return body;
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(NO_SERVER)));
  return answer(response.status, await response.text());
}

export const get = (route, query) => request(address(route, query));

export const remove = (route, query) => request(address(route, query), { method: "DELETE" });

export const post = (route, body = {}) =>
  request(address(route), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** Start a job, and give its result. The user, or the `signal`, may cancel it. */
export const job = async (route, body, signal) => follow(await post(route, body), signal);

export async function follow(state, signal) {
  const route = `jobs/${state.id}`;
  const cancel = () => remove(route).catch(() => {});
  let bar;
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  try {
    while (["queued", "running"].includes((state = await get(route, { wait: 0.3 })).state)) {
      bar ??= progressBar(state.title, cancel);
      bar.update(
        state.state === "queued" ? "waiting its turn" : state.stage,
        state.done,
        state.total,
      );
    }
  } finally {
    bar?.close();
    signal?.removeEventListener("abort", cancel);
  }
  if (state.state === "cancelled" || signal?.aborted) throw new Cancelled();
  if (state.state === "failed") throw new Error(state.error);
  return state.result;
}

/** `fetch` tells nothing of an upload's progress. */
export async function upload(files) {
  const [sending, form] = [new XMLHttpRequest(), new FormData()];
  for (const file of files) form.append("files", file, file.name);
  const bar = progressBar("Uploading", () => sending.abort());
  sending.upload.onprogress = (sent) => bar.update("", sent.loaded, sent.total);
  await new Promise((resolve, reject) => {
    sending.onload = resolve;
    sending.onabort = () => reject(new Cancelled());
    sending.onerror = () => reject(new Error("The upload broke off. It may be too large."));
    sending.open("POST", address("uploads"));
    sending.send(form);
  }).finally(bar.close);
  return answer(sending.status, sending.responseText);
}
