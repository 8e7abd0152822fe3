// The table as it was read, with a control for each guess; then what matters, and the start.

import { byId, html, notice } from "./dom.js";
import { action, addressOf, post, say, showHeading } from "./shared.js";

const KINDS = { number: "Number", category: "Category", date: "Date", text: "Text", list: "List of options" };
const READING = ["target", "group", "time", "sheet", "header", "missing", "decimal", "dates", "encoding"];
const SHARES = ["flag", "recall", "precision"];
const MOST_COLUMNS = 200;
const RARE_SHARE = 0.25;

const controls = byId("choices").elements;
const stated = new Map(); // column → the kind that the user gave it, or "drop"
const kept = new Set();
let reading = { columns: [] };
let latest = 0;

/** For the next visit to that table's screen, such as after a reload. */
export const rememberChoices = (table, options) => sessionStorage.setItem(`tepal-${table}`, JSON.stringify(options));

function readingOptions() {
  const options = Object.fromEntries(READING.map((name) => [name, controls[name].value]));
  const isInput = ([name]) => name !== options.target;
  const kinds = [...stated].filter(isInput);
  return {
    ...options,
    header: options.header === "" ? null : Number(options.header),
    type: Object.fromEntries(kinds.filter(([, kind]) => kind !== "drop")),
    drop: kinds.filter(([, kind]) => kind === "drop").map(([name]) => name),
    keep: kinds.filter(([name, kind]) => kind !== "drop" && kept.has(name)).map(([name]) => name),
  };
}

function trainingOptions() {
  const aim = controls.aim.value;
  const typed = controls[aim]?.value.trim().replace(/%$/, "");
  const target = aim === "cost" ? { miss: typed.replace(",", "."), false_alarm: 1 } : `${typed}%`;
  const aimed = aim ? { [aim]: target, positive: controls.positive.value } : {};
  return { ...aimed, effort: controls.effort.value, time_limit: Number(controls.time_limit.value) || null };
}

function fill(select, choices, value = select.value) {
  select.replaceChildren(...choices.map(([own, text]) => new Option(text ?? own, own)));
  select.value = choices.some(([own]) => own === value) ? value : (choices[0]?.[0] ?? "");
}

function restore(options) {
  for (const name of [...READING, "positive", "effort", "time_limit"]) {
    const [control, value] = [controls[name], String(options[name] ?? "")];
    if (control.options?.length === 0) fill(control, [[value]]);
    control.value = value;
  }
  for (const [name, kind] of Object.entries(options.type ?? {})) stated.set(name, kind);
  for (const name of options.drop ?? []) stated.set(name, "drop");
  for (const name of options.keep ?? []) kept.add(name);
  controls.aim.value = ["cost", ...SHARES].find((name) => options[name]) ?? "";
  controls.cost.value = options.cost?.miss ?? "";
  for (const name of SHARES.filter((it) => options[it])) controls[name].value = options[name].slice(0, -1);
}

function columnItem({ name, cells, kind, why }, read) {
  const values = html("span", { className: "quiet" }, cells.map((cell) => cell || "–").join(" · "));
  const title = html("b", {}, name);
  if (name === reading.target) return html("li", { className: "class" }, title, html("span", {}, "The class"), values);
  const select = html("select", { ariaLabel: `Read ${name} as` });
  const undecided = reading.target ? [] : [["", "Not yet read"]];
  fill(select, [...undecided, ...Object.entries(KINDS), ["drop", "Left out"]], kind ?? (why ? "drop" : stated.get(name)));
  select.onchange = () => {
    if (why) kept.add(name);
    stated.set(name, select.value);
    read();
  };
  const reason = why && stated.get(name) !== "drop" ? [html("span", { className: "why" }, `Left out: it ${why}.`)] : [];
  return html("li", { className: why ? "out" : "" }, title, select, values, ...reason);
}

function showColumns(read) {
  const [focused, wanted] = [document.activeElement.ariaLabel, byId("column-filter").value.toLowerCase()];
  const found = reading.columns.filter(({ name }) => name.toLowerCase().includes(wanted));
  const more = `${(found.length - MOST_COLUMNS).toLocaleString("en")} more. Find one by its name.`;
  const heads = html("li", { className: "heads", ariaHidden: "true" }, ...["Column", "Read as", "First values"].map((it) => html("span", {}, it)));
  const items = found.slice(0, MOST_COLUMNS).map((column) => columnItem(column, read));
  byId("columns").replaceChildren(heads, ...items, ...(found.length > MOST_COLUMNS ? [html("li", {}, more)] : []));
  byId("columns").hidden = !reading.columns.length;
  byId("column-filter").hidden = reading.columns.length <= 20;
  [...byId("columns").querySelectorAll("select")].find(({ ariaLabel }) => ariaLabel === focused)?.focus();
}

function showAim() {
  byId("aim-controls").hidden = !controls.aim.value;
  for (const label of document.querySelectorAll("[data-aim]")) label.hidden = label.dataset.aim !== controls.aim.value;
}

/** A model that counts all mistakes alike would hardly ever name a rare class. */
function suggestAim() {
  const rows = reading.classes.reduce((total, [, count]) => total + count, 0);
  const own = reading.classes.find(([name]) => name === reading.positive)[1];
  const isRare = reading.classes.length === 2 && own <= RARE_SHARE * rows;
  controls.aim.value = isRare ? "cost" : "";
  controls.cost.value = isRare ? Math.round((rows - own) / own) : 5;
  controls.positive.value = reading.positive;
}

function showReading(read, classBefore) {
  const names = reading.columns.map(({ name }) => [name]);
  const guessed = (name) => (controls[name].value || reading.fault ? "As found" : `As found: ${reading[name] ?? "none"}`);
  showHeading(reading.name, reading.sentence);
  if (names.length) {
    fill(controls.target, [["", reading.target ? guessed("target") : "Choose a column"], ...names]);
    for (const name of ["group", "time"]) fill(controls[name], [["", guessed(name)], ["none", "None"], ...names]);
  }
  fill(controls.sheet, [["", "As found"], ...reading.sheets.map((name) => [name])]);
  byId("sheet-control").hidden = reading.sheets.length < 2;
  if (reading.fault && (!names.length || /Decimal mark|Order of dates|Encoding|Line of/.test(reading.fault))) byId("spelling").open = true;
  say("reading-fault", reading.fault);
  showColumns(read);
  const findings = reading.findings ?? [];
  byId("serious").replaceChildren(...findings.filter((it) => it.serious).map((it) => notice(it.message)));
  byId("findings").replaceChildren(...findings.filter((it) => !it.serious).map((it) => html("li", {}, it.message)));
  byId("aims").hidden = Boolean(reading.fault);
  if (reading.fault) return;
  fill(controls.positive, reading.classes.map(([name, count]) => [name, `${name} (${count.toLocaleString("en")} rows)`]));
  if (reading.target !== classBefore) suggestAim();
  controls.cost.value ||= 5;
  showAim();
}

export async function showSetup(table) {
  const earlier = JSON.parse(sessionStorage.getItem(`tepal-${table}`) ?? "{}");
  const remember = () => rememberChoices(table, { ...readingOptions(), ...trainingOptions() });
  let classBefore;

  async function read() {
    const turn = ++latest;
    byId("train").disabled = byId("choices").ariaBusy = true;
    const found = await post(`tables/${encodeURIComponent(table)}`, readingOptions()).catch((error) => error);
    if (turn !== latest) return;
    byId("train").disabled = byId("choices").ariaBusy = false;
    say("trouble", found instanceof Error && found.message);
    if (found instanceof Error) return;
    reading = found;
    showReading(read, classBefore ?? (Object.keys(earlier).length ? reading.target : undefined));
    classBefore = reading.target ?? classBefore;
    byId("setup").hidden = false;
  }

  const start = action(async () => {
    const { run } = await post("runs", { table, options: { ...readingOptions(), ...trainingOptions() } });
    sessionStorage.removeItem(`tepal-${table}`);
    location.replace(addressOf("run", run));
  });

  restore(earlier);
  byId("reading-controls").onchange = ({ target }) => {
    if (["sheet", "header", "encoding"].includes(target.name)) { // the columns may now be others
      stated.clear();
      for (const name of ["target", "group", "time"]) controls[name].value = "";
    }
    read();
  };
  byId("aims").onchange = showAim;
  byId("column-filter").oninput = () => showColumns(read);
  byId("choices").onsubmit = (event) => {
    event.preventDefault();
    if (byId("aims").contains(document.activeElement) || document.activeElement === document.body) start();
  };
  byId("choices").onchange = () => setTimeout(() => reading.target && remember());
  showHeading("Reading the table…");
  await read();
}
