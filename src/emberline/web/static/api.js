// The server's JSON API.

import { Cancelled, progressBar, waiting } from "./messages.js";

const MOST_FILES = 1000;
const WAITING = "Waiting for the server";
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

const send = (method, url, body) =>
  request(url, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const post = (route, body = {}) => send("POST", address(route), body);

export const patch = (route, query, body) => send("PATCH", address(route, query), body);

/** For work of which only the latest counts: each call cancels the last, and gives a signal. */
export function turns() {
  let current;
  return () => {
    current?.abort(new Cancelled());
    current = new AbortController();
    return current.signal;
  };
}

/** Once `signal` is cancelled, neither the answer nor the failure of `promise` gets through. */
export const within = (signal, promise) => promise.finally(() => signal?.throwIfAborted());

/** Start a job, and give its result. The user, or the `signal`, may cancel it. */
export function job(route, body, signal) {
  const result = waiting(WAITING, post(route, body)).then(({ id }) => {
    sessionStorage.setItem(`jobs/${id}`, route);
    return follow(`jobs/${id}`, signal);
  });
  return within(signal, result);
}

/** The routes and the results of this tab's jobs that were under way when it was loaded again. */
export function resumeJobs() {
  const own = Object.entries(sessionStorage).filter(([key]) => key.startsWith("jobs/"));
  return own.map(([key, route]) => {
    const result = follow(key).finally(() => sessionStorage.removeItem(key));
    return [route, result];
  });
}

async function follow(route, signal) {
  const cancel = () => remove(route).catch(() => {});
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  let bar, now;
  try {
    for (;;) {
      const asked = get(route, { wait: 0.3 });
      now = await (bar ? asked : waiting(WAITING, asked));
      if (!["queued", "running"].includes(now.state)) break;
      bar ??= progressBar(now.title, cancel);
      bar.update(now.state === "queued" ? "waiting its turn" : now.stage, now.done, now.total);
    }
  } finally {
    bar?.close();
    signal?.removeEventListener("abort", cancel);
  }
  sessionStorage.removeItem(route);
  if (now.state === "cancelled") throw new Cancelled();
  if (now.state === "failed") throw new Error(now.error);
  return now.result;
}

/** The server keeps no upload that is not what it `holds`. `fetch` would tell no progress. */
export async function upload(files, holds) {
  // The server would hang up before it could say so.
  if (files.length > MOST_FILES)
    throw new Error(
      `An upload may hold 1,000 files, not ${files.length}. Copy these into the workspace instead.`,
    );
  const [sending, form] = [new XMLHttpRequest(), new FormData()];
  for (const file of files) form.append("files", file, file.webkitRelativePath || file.name);
  const bar = progressBar("Uploading", () => sending.abort());
  sending.upload.onprogress = (sent) => bar.update("", sent.loaded, sent.total);
  await new Promise((resolve, reject) => {
    sending.onload = resolve;
    sending.onabort = () => reject(new Cancelled());
    sending.onerror = () => reject(new Error("The upload broke off. It may be too large."));
    sending.open("POST", address("uploads", holds && { holds }));
    sending.send(form);
  }).finally(bar.close);
  return answer(sending.status, sending.responseText);
}
