// The first screen: a table to start from, and the earlier runs.

import { enter, pause, request } from "./api.js";
import { byId, html } from "./dom.js";
import { onFiles, readable } from "./files.js";
import { action, addressOf, figure, post, runPath, share } from "./shared.js";

const STATES = { running: "Running…", cancelled: "Cancelled", failed: "Failed", stopped: "Stopped before it finished" };
const FOLDS = { shuffled: "shuffled", group: "by subject", time: "by time", given: "as given" };
const plain = (value) => value.toPrecision(3);
const COMPARED = {
  Predicts: (run) => run.target,
  Rows: (run) => run.rows.toLocaleString("en"),
  Inputs: (run) => run.features.length,
  Folds: (run) => FOLDS[run.validation?.kind] ?? "–",
  Model: (run) => run.winner,
  Accuracy: (run) => figure(run.expected.accuracy),
  "Balanced accuracy": (run) => figure(run.expected.balanced_accuracy),
  "Log loss": (run) => figure(run.expected.log_loss, plain),
  "ROC AUC": (run) => figure(run.expected.roc_auc, plain),
  Threshold: (run) => (run.decision?.threshold == null ? "–" : `${plain(run.decision.threshold)} for ${run.positive}`),
  Flagged: (run) => figure(run.decision?.flagged),
  Recall: (run) => figure(run.decision?.recall),
  Precision: (run) => figure(run.decision?.precision),
  "Cost for each row": (run) => figure(run.decision?.cost, plain),
};
const ticked = new Set();

function outcome({ state, expected, decision, target, positive }) {
  if (state !== "finished") return STATES[state];
  if (!expected) return `A first look at ${target}`;
  if (decision?.recall) return `Finds ${share(decision.recall.value)} of '${positive}', flagging ${share(decision.flagged.value)} of rows`;
  return `${target}: about ${share(expected.accuracy.value)} right`;
}

function showComparison(runs) {
  const chosen = runs.filter(({ name }) => ticked.has(name));
  const rows = Object.entries(COMPARED).map(([title, cellOf]) => [title, ...chosen.map((run) => String(cellOf(run)))]);
  const row = ([title, ...cells]) => html("tr", {}, html("th", { scope: "row" }, title), ...cells.map((it) => html("td", {}, it)));
  const names = html("tr", {}, html("td"), ...chosen.map(({ name }) => html("th", { scope: "col" }, name)));
  byId("compared").replaceChildren(names, ...rows.filter((cells) => cells.slice(1).some((it) => it !== "–")).map(row));
  byId("unlike").hidden = new Set(chosen.map((it) => [it.target, it.rows, it.validation?.kind ?? "shuffled"].join())).size < 2;
  byId("comparison").hidden = chosen.length < 2;
}

async function deleteAfterAsking({ name, has_upload }) {
  const dialog = byId("confirm");
  const parts = has_upload ? "model, report and uploaded table" : "model and report";
  byId("confirm-text").textContent = `Delete ${name}, with its ${parts}? This cannot be undone.`;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  if (dialog.returnValue !== "delete") return;
  await request(runPath(name), { method: "DELETE" });
  showRuns(await enter("runs"));
}

function showRuns({ runs, folder }) {
  const item = (run) => {
    const onchange = ({ target }) => {
      ticked[target.checked ? "add" : "delete"](run.name);
      showComparison(runs);
    };
    const tick = { type: "checkbox", onchange, checked: ticked.has(run.name), disabled: !run.expected };
    const when = new Date(1000 * run.changed).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    return html(
      "li",
      {},
      html("input", { ...tick, ariaLabel: `Compare ${run.name}` }),
      html("a", { href: addressOf("run", run.name) }, run.name),
      html("span", {}, outcome(run)),
      html("span", { className: "quiet" }, when),
      html("button", { onclick: action(() => deleteAfterAsking(run)), ariaLabel: `Delete ${run.name}` }, "Delete"),
    );
  };
  byId("runs").replaceChildren(...runs.map(item));
  byId("where").textContent = `${runs.length > 1 ? "Tick runs to compare them. " : ""}They are kept in ${folder}.`;
  byId("earlier").hidden = !runs.length;
  showComparison(runs);
}

function acceptTables(mostBytes) {
  const open = action(async (file) => {
    const body = await readable(file, mostBytes);
    const response = await request(`tables/file?${new URLSearchParams({ name: file.name })}`, { method: "POST", body });
    location.assign(addressOf("table", (await response.json()).table));
  });
  onFiles(byId("table-file"), (files) => {
    const buttons = files.map((file) => html("button", { onclick: () => open(file) }, file.name));
    byId("dropped").replaceChildren(...(files.length > 1 ? ["A run learns from one table. Which?", ...buttons] : []));
    if (files.length === 1) open(files[0]);
  });
  byId("limit").textContent = `CSV, Excel, Parquet, JSON or ARFF, up to ${mostBytes / 2 ** 20} MB. It stays on this computer.`;
}

export async function showHome() {
  let home = await enter("runs");
  const begin = action(async (study) => location.assign(addressOf("run", (await post("runs", { study })).run)));
  const studies = home.studies.map(({ name, title }) => html("button", { onclick: () => begin(name) }, `Study: ${title}`));
  byId("examples-to-run").append(...studies);
  acceptTables(home.upload_bytes);
  showRuns(home);
  byId("home").hidden = false;
  const states = ({ runs }) => runs.map(({ name, state }) => [name, state]).join();
  while (home.runs.some(({ state }) => state === "running")) {
    await pause();
    const before = states(home);
    if (states((home = await enter("runs"))) !== before) showRuns(home);
  }
}
