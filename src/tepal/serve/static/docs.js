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
  const [type, blob] = [response.headers.get("Content-Type") ?? "", await response.blob()];
  const whole = html("a", { href: URL.createObjectURL(blob), download: fileName(response) }, "Save the whole reply");
  if (!/json$|^text\//.test(type)) return [`Status ${response.status}\n`, whole];
  const text = type.endsWith("json") ? JSON.stringify(JSON.parse(await blob.text()), null, 2) : await blob.text();
  const cut = `Only the first ${MOST_CHARACTERS.toLocaleString("en")} of ${text.length.toLocaleString("en")} characters are shown. `;
  const mark = text.length > MOST_CHARACTERS ? [cut, whole, "\n"] : [];
  return [`Status ${response.status}\n`, ...mark, text.slice(0, MOST_CHARACTERS), mark.length ? "…" : ""];
}

function fileName(response) {
  return decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "reply.json");
}

function optionBox({ name, schema }) {
  const choices = schema.enum?.map((it) => new Option(it, it, it === schema.default, it === schema.default));
  return choices ? html("select", { name }, ...choices) : html("input", { name, placeholder: schema.examples[0], size: 12 });
}

function route(path, method, { summary, description, parameters = [], requestBody }) {
  const [editor, boxes] = [editorFor(requestBody?.content), parameters.map(optionBox)];
  const reply = html("pre", { hidden: true, role: "status", tabIndex: 0 });
  const onclick = async () => {
    const query = new URLSearchParams(boxes.filter((it) => it.value).map((it) => [it.name, it.value]));
    const options = { method, body: bodyOf(editor) };
    reply.replaceChildren(...(await replyTo(`${path}?${query}`, options).catch((error) => [error.message])));
    reply.hidden = false;
  };
  return html(
    "section",
    { className: "card" },
    html("h2", {}, html("code", {}, `${method} ${path}`), ` ${summary}`),
    html("p", {}, description),
    ...(editor ? [editor] : []),
    ...(boxes.length ? [html("div", { className: "query" }, ...boxes.map((box) => html("label", {}, box.name, box)))] : []),
    html("button", { onclick }, "Send"),
    reply,
  );
}

const api = await enter("openapi.json");
const main = document.querySelector("main");
byId("title").textContent = `API: ${api.info.title}`;
// A plain link could not send the token.
byId("schema").href = URL.createObjectURL(new Blob([JSON.stringify(api, null, 2)], { type: "application/json" }));
byId("fields").append(...Object.entries(api.components.schemas.Row.properties).map(fieldRow));
for (const [path, operations] of Object.entries(api.paths)) {
  for (const [method, operation] of Object.entries(operations)) {
    main.append(route(path, method.toUpperCase(), operation));
  }
}
main.hidden = false;
