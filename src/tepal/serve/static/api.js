// Requests to the server: with its token if it wants one, and with patience if it is away.

import { html } from "./dom.js";

const KEY = "tepal-token";
const RETRY_MS = 1500;
// The app's token lasts no longer than the app, so another tab may have it too.
const store = "keepsToken" in document.documentElement.dataset ? localStorage : sessionStorage;
let asking;

export class NoAnswer extends Error {
  message = "The server does not answer. Check that it is still running.";
}

// A link carries the token after #, which a browser does not send.
function takeToken() {
  if (!location.hash.startsWith("#token=")) return false;
  store.setItem(KEY, location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

takeToken();
addEventListener("hashchange", () => takeToken() && location.reload());

/** Asks for a token until one is accepted. `patience` is in milliseconds. */
export async function send(path, { patience, ...options } = {}) {
  for (;;) {
    const token = store.getItem(KEY);
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const signal = patience && AbortSignal.timeout(patience);
    const response = await fetch(path, { ...options, headers, signal }).catch(() => {
      throw new NoAnswer();
    });
    if (response.status !== 401) return response;
    if (token === store.getItem(KEY)) await (asking ??= askForToken(token !== null));
  }
}

/** As `send`, but any failure is an error with a message fit to show. */
export async function request(path, options) {
  const response = await send(path, options);
  if (response.ok) return response;
  const fault = await response.json().catch(() => ({}));
  throw new Error(fault.detail ?? `The server answered with status ${response.status}.`);
}

export const pause = (milliseconds = RETRY_MS) => new Promise((resume) => setTimeout(resume, milliseconds));

/** A JSON document that a page is built from. While the server is away, the page says so. */
export async function enter(path) {
  const notice = html("p", { className: "gate notice", role: "alert" });
  for (;;) {
    try {
      const found = await (await request(path, { patience: 30_000 })).json();
      notice.remove();
      return found;
    } catch (error) {
      notice.textContent = error.message;
      document.querySelector("header").after(notice);
      if (!(error instanceof NoAnswer)) throw error;
      await pause();
    }
  }
}

function askForToken(wasWrong) {
  const box = html("input", { id: "token", type: "password", required: true, pattern: "[!-~]+" });
  const prompt = wasWrong ? "That token is wrong, or has changed. Try again." : "This server needs its token.";
  const label = html("label", { htmlFor: box.id }, prompt);
  const hint = html("p", { className: "quiet" }, "If tepal printed an address when it started, open that.");
  const form = html("form", { className: "gate card" }, label, box, html("button", {}, "Open"), hint);
  document.querySelector("header").after(form);
  box.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      form.remove();
      store.setItem(KEY, box.value);
      asking = undefined;
      resolve();
    };
  });
}
