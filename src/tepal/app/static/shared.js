// What the app's screens have in common.

import { request } from "./api.js";
import { byId } from "./dom.js";

export const runPath = (name) => `runs/${encodeURIComponent(name)}`;
export const addressOf = (screen, name) => `?${new URLSearchParams({ [screen]: name })}`;
export const share = (value) => `${(100 * value).toFixed(1)}%`;
export const figure = (it, written = share) => (it ? `${written(it.value)} (${written(it.low)} to ${written(it.high)})` : "–");

export async function post(path, entries = {}) {
  const body = new Blob([JSON.stringify(entries)], { type: "application/json" });
  return (await request(path, { method: "POST", body })).json();
}

export function say(id, text) {
  Object.assign(byId(id), { textContent: text ?? "", hidden: !text });
}

/** An action whose fault is shown, and which a second click does not repeat meanwhile. */
export function action(work) {
  let isBusy = false;
  return async (...given) => {
    if (isBusy) return;
    isBusy = true;
    say("trouble", "");
    try {
      await work(...given);
    } catch (error) {
      say("trouble", error.message);
    }
    isBusy = false;
  };
}

export function showHeading(title, about = "") {
  document.title = `${title} · tepal`;
  byId("title").textContent = title;
  byId("about").textContent = about;
}
