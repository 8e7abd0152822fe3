// The API's manual, drawn from openapi.json, with a way to try each route.

import { enter, send } from "./api.js";
import { byId, html } from "./dom.js";

const MOST_LEVELS = 20;
const MOST_CHARACTERS = 20_000;

function fieldRow([name, { type, description, examples = [] }]) {
  const levels = examples.slice(0, MOST_LEVELS).join(", ");
  const holds = levels ? `${description} Training had: ${levels}` : description;
  const more = examples.length > MOST_LEVELS ? "…" : "";
  const cells = [html("code", {}, name), type.join(" or "), holds + more];
  return html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
}

function editorFor(content = {}) {
  const example = content["application/json"]?.example;
  if (example) {
    const value = JSON.stringify(example, null, 2);
    return html("textarea", { rows: 10, ariaLabel: "Body", value });
  }
  return content["multipart/form-data"] && html("input", { type: "file", ariaLabel: "A table" });
}

function bodyOf(editor) {
  if (!editor?.files) return editor?.value;
  const form = new FormData();
  form.append("file", editor.files[0] ?? "");
  return form;
}

async function replyTo(path, options) {
  const response = await send(`.${path}`, options);
  const isJson = response.headers.get("Content-Type") === "application/json";
  const text = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
  return `Status ${response.status}\n${text.slice(0, MOST_CHARACTERS)}`;
}

function route(path, method, { summary, description, parameters = [], requestBody }) {
  const editor = editorFor(requestBody?.content);
  const reply = html("pre", { hidden: true, role: "status", tabIndex: 0 });
  const onclick = async () => {
    reply.textContent = await replyTo(path, { method, body: bodyOf(editor) }).catch(String);
    reply.hidden = false;
  };
  const options = parameters.map(({ name, schema }) =>
    schema.enum ? `${name} (${schema.enum.join(", ")})` : name,
  );
  return html(
    "section",
    { className: "card" },
    html("h2", {}, html("code", {}, `${method} ${path}`), ` ${summary}`),
    html("p", {}, description, options.length ? ` Query options: ${options.join(", ")}.` : ""),
    ...(editor ? [editor] : []),
    html("button", { onclick }, "Send"),
    reply,
  );
}

const api = await enter("openapi.json");
const main = document.querySelector("main");
byId("title").textContent = `API: ${api.info.title}`;
byId("fields").append(...Object.entries(api.components.schemas.Row.properties).map(fieldRow));
for (const [path, operations] of Object.entries(api.paths)) {
  for (const [method, operation] of Object.entries(operations)) {
    main.append(route(path, method.toUpperCase(), operation));
  }
}
main.hidden = false;
