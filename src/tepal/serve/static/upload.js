// Send chosen or dropped tables, and save what comes back.

import { request } from "./api.js";
import { byId, html, notice } from "./dom.js";
import { onFiles, readable } from "./files.js";

const FORMATS = [[/\.(xls[xmb]?|ods)$/i, "xlsx"], [/\.parquet$/i, "parquet"], [/\.(json|jsonl|ndjson)$/i, "json"]];
const REASONS = 3;

function sheetButtons(sheets, choose) {
  const buttons = sheets.map((name) => html("button", { onclick: () => choose(name) }, name));
  return sheets.length > 1 ? [html("p", { className: "sheets" }, "Predict the sheet:", ...buttons)] : [];
}

async function predictFile(file, result, { model, base, sheet = "", sheets = [] }) {
  const again = (name) => predictFile(file, result, { model, base, sheet: name, sheets });
  result.replaceChildren(`Predicting ${file.name}…`);
  try {
    const body = new FormData();
    body.append("file", await readable(file, model.limits.upload_bytes));
    const query = new URLSearchParams({
      format: byId("format").value || (FORMATS.find(([ending]) => ending.test(file.name))?.[1] ?? "csv"),
      for_excel: true,
      sheet,
      explain: byId("reasons").checked ? REASONS : 0,
      coverage: byId("sets").checked ? model.coverage : "",
    });
    const response = await request(`${base}predict/file?${query}`, { method: "POST", body });
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const link = html("a", { href: URL.createObjectURL(await response.blob()), download: name }, name);
    const warnings = JSON.parse(response.headers.get("Tepal-Warnings"));
    sheets = JSON.parse(response.headers.get("Tepal-Sheets"));
    const done = html("p", {}, sheet ? `Done, for the sheet ${sheet}: ` : "Done: ", link);
    result.replaceChildren(done, ...warnings.map(notice));
    link.click();
  } catch (error) {
    result.replaceChildren(notice(error.message));
  }
  result.append(...sheetButtons(sheets, again));
  result.scrollIntoView({ block: "nearest" });
}

export function acceptFiles(model, base) {
  const results = byId("upload-result");
  byId("sets").parentElement.hidden = !model.coverage;
  onFiles(byId("file"), async (files) => {
    for (const link of results.querySelectorAll("a")) URL.revokeObjectURL(link.href);
    results.replaceChildren();
    for (const file of files) await predictFile(file, results.appendChild(html("div")), { model, base });
  });
}
