// Requests to the server, with the token if it wants one.

import { html } from "./dom.js";

const KEY = "tepal-token";

export function send(path, options = {}) {
  const token = sessionStorage.getItem(KEY);
  return fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
}

/** As `send`, but any failure is an error with a message fit to show. */
export async function request(path, options) {
  const response = await send(path, options).catch(() => {
    throw new Error("The server does not answer. Check that it is still running.");
  });
  if (response.ok) return response;
  const fault = await response.json().catch(() => ({}));
  throw new Error(fault.detail ?? `The server answered with status ${response.status}.`);
}

/** Fetch the document that a page is built from, asking for a token until one is accepted. */
export async function enter(path) {
  // A link carries the token after #, which a browser does not send.
  if (location.hash.startsWith("#token=")) {
    sessionStorage.setItem(KEY, location.hash.slice("#token=".length));
    history.replaceState(null, "", location.pathname);
  }
  for (;;) {
    const response = await send(path);
    if (response.status !== 401) return response.json();
    sessionStorage.setItem(KEY, await askForToken(sessionStorage.getItem(KEY) !== null));
  }
}

function askForToken(wasWrong) {
  const box = html("input", { id: "token", type: "password", required: true, pattern: "[!-~]+" });
  const prompt = wasWrong ? "That token is wrong. Try again." : "This server needs its token.";
  const label = html("label", { htmlFor: box.id }, prompt);
  const form = html("form", { className: "gate card" }, label, box, html("button", {}, "Open"));
  document.body.append(form);
  box.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      form.remove();
      resolve(box.value);
    };
  });
}
