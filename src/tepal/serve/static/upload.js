// Send a chosen or dropped table, and save what comes back.

import { request } from "./api.js";
import { byId, html } from "./dom.js";

const notice = (text) => html("p", { className: "notice" }, text);

async function predictFile(file, model) {
  const mostBytes = model.limits.upload_bytes;
  const result = byId("upload-result");
  URL.revokeObjectURL(result.querySelector("a")?.href);
  result.replaceChildren(`Predicting ${file.name}…`);
  try {
    if (file.size > mostBytes) {
      throw new Error(`${file.name} is over ${mostBytes / 2 ** 20} MB. Use tepal predict instead.`);
    }
    const body = new FormData();
    body.append("file", file);
    const path = `predict/file?${new URLSearchParams({
      format: byId("format").value,
      for_excel: true,
      explain: byId("reasons").checked ? 3 : 0,
      coverage: byId("sets").checked ? model.coverage : "",
    })}`;
    const response = await request(path, { method: "POST", body });
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    const link = html("a", { href, download: name }, name);
    const warnings = JSON.parse(response.headers.get("Tepal-Warnings"));
    result.replaceChildren(html("p", {}, "Done: ", link), ...warnings.map(notice));
    link.click();
  } catch (error) {
    result.replaceChildren(notice(error.message));
  }
  result.scrollIntoView({ block: "nearest" });
}

export function acceptFiles(model) {
  byId("sets").parentElement.hidden = !model.coverage;
  const picker = byId("file");
  const page = document.documentElement;
  picker.onchange = () => {
    if (picker.files.length) predictFile(picker.files[0], model);
    picker.value = ""; // so that the same file can be chosen again
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    page.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      page.classList.toggle("dropping", type === "dragover");
      if (type === "drop") predictFile(event.dataTransfer.files[0], model);
    });
  }
}
