// The page: build a field for each input, and ask the server whenever one changes.

import { likeliest, showAnswer, showFault } from "./answer.js";
import { enter, request } from "./api.js";
import { byId, html, tinted } from "./dom.js";
import { createField } from "./fields.js";
import { Flower, SPECIES_COLOURS } from "./flower.js";
import { acceptFiles } from "./upload.js";

const MOST_LANES = 4;
const MANY_FIELDS = 12;
const GOLDEN_ANGLE = 137.5; // between hues, so that any number of classes stay apart

const model = await enter("model");
const fields = model.inputs.map(createField);
const classes = model.classes.map((name, index) => ({
  name,
  index,
  picture: model.pictures[index],
  species: model.flower?.species[index],
  colour:
    SPECIES_COLOURS[model.flower?.species[index]] ??
    `oklch(0.6 0.15 ${280 + index * GOLDEN_ANGLE})`,
}));
const flower = model.flower && new Flower(byId("flower"), model.flower, fields);

let isAsking = false;
let hasChanged = false;
let laneClasses = "";

/** One request at a time, and always one for the latest values. */
async function ask() {
  hasChanged = true;
  if (isAsking) return;
  isAsking = true;
  while (hasChanged) {
    hasChanged = false;
    const row = Object.fromEntries(fields.map((field) => [field.input.name, field.cell]));
    try {
      const body = JSON.stringify({ rows: [row] });
      const response = await request(`explain?coverage=${model.coverage ?? ""}`, { method: "POST", body });
      show((await response.json()).predictions[0]);
    } catch (error) {
      showFault(error.message);
    }
  }
  isAsking = false;
}

function show(answer) {
  const chosen = classes.find(({ name }) => name === answer.label);
  showAnswer(answer, chosen, classes);
  flower?.show(chosen);
  const shown = likeliest(classes, answer.probabilities, MOST_LANES);
  const key = shown.map(({ index }) => index).join();
  if (key !== laneClasses) for (const field of fields) field.showClasses(shown);
  laneClasses = key;
}

function loadTypical(classIndex) {
  for (const field of fields) field.value = field.typical(classIndex);
  ask();
}

function showHeading() {
  document.title = `${model.target} · tepal`;
  byId("title").textContent = model.flower ? "Which iris is it?" : `Predict ${model.target}`;
  const accuracy = model.expected?.accuracy;
  if (!accuracy) return;
  const [value, low, high] = ["value", "low", "high"].map((it) => (100 * accuracy[it]).toFixed(1));
  const guess = model.guessing ? `, against ${(100 * model.guessing).toFixed(1)}% for guessing` : "";
  const sentences = model.decision?.sentences ?? [];
  const expected =
    sentences.slice(0, -1).join(" ") ||
    `Expected accuracy on ${model.expected_for}: ${value}% (95% interval ${low} to ${high})${guess}.`;
  byId("rule").textContent = sentences.at(-1) ?? "";
  byId("about").textContent = `${expected} Model: ${model.winner}, trained on ${model.rows.toLocaleString("en")} rows.`;
}

function showExamples() {
  const summarised = classes.filter(({ index }) => model.inputs.some((it) => it.classes[index]));
  const buttons = summarised.map(({ name, index, colour }) =>
    tinted(html("button", { onclick: () => loadTypical(index) }, name), colour),
  );
  byId("examples").append(...buttons);
  byId("typical").hidden = byId("bands").hidden = !buttons.length;
}

function showFields() {
  const isMany = fields.length > MANY_FIELDS;
  byId("fields").append(...fields.map(({ element }) => element));
  byId("fields").classList.toggle("many", isMany);
  byId("fields").oninput = ask;
  byId("filter").hidden = !isMany;
  byId("filter").oninput = ({ target }) => {
    for (const { element, input } of fields) {
      element.hidden = !input.name.toLowerCase().includes(target.value.toLowerCase());
    }
  };
}

showHeading();
showExamples();
showFields();
acceptFiles(model);
loadTypical(classes.find(({ species }) => species === "versicolor")?.index ?? 0);
document.querySelector("main").hidden = false;
