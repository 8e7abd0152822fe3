// Try a row: a field for each input, and an answer whenever one changes. The app uses it too.

import { likeliest, showAnswer, showFault } from "./answer.js";
import { NoAnswer, pause, request } from "./api.js";
import { byId, html, tinted } from "./dom.js";
import { createField } from "./fields.js";
import { Flower, SPECIES_COLOURS } from "./flower.js";
import { acceptFiles } from "./upload.js";

const MOST_LANES = 4;
const MANY_FIELDS = 12;
const GOLDEN_ANGLE = 137.5; // between hues, so that any number of classes stay apart
const STALE_MS = 700;
const PATIENCE_MS = 20_000;

class Predictor {
  isAsking = false;
  hasChanged = false;
  laneClasses = "";

  /** The model's routes start with `base`. */
  constructor(model, base) {
    Object.assign(this, { model, base, fields: model.inputs.map(createField) });
    this.classes = model.classes.map((name, index) => ({
      name,
      index,
      picture: model.pictures[index],
      species: model.flower?.species[index],
      colour: SPECIES_COLOURS[model.flower?.species[index]] ?? `oklch(0.6 0.15 ${280 + index * GOLDEN_ANGLE})`,
    }));
    this.flower = model.flower && new Flower(byId("flower"), model.flower, this.fields);
  }

  /** One request at a time, and always one for the latest values. */
  async ask() {
    this.hasChanged = true;
    if (this.isAsking) return;
    this.isAsking = true;
    while (this.hasChanged) {
      this.hasChanged = false;
      const stale = setTimeout(() => showFault("Waiting for the server. This answer is for earlier values."), STALE_MS);
      try {
        this.show(await this.answer().finally(() => clearTimeout(stale)));
      } catch (error) {
        showFault(error.message);
        if (error instanceof NoAnswer) await this.waitForServer();
      }
    }
    this.isAsking = false;
  }

  async answer() {
    const row = Object.fromEntries(this.fields.map((field) => [field.input.name, field.cell]));
    const options = { method: "POST", body: JSON.stringify({ rows: [row] }), patience: PATIENCE_MS };
    const response = await request(`${this.base}explain?coverage=${this.model.coverage ?? ""}`, options);
    return (await response.json()).predictions[0];
  }

  /** It may come back with another model. */
  async waitForServer() {
    let now;
    while (!now) {
      await pause();
      now = await request(`${this.base}model`, { patience: PATIENCE_MS }).then((it) => it.json(), () => null);
    }
    if (JSON.stringify(now) === JSON.stringify(this.model)) this.hasChanged = true;
    else location.reload();
  }

  show(answer) {
    const chosen = this.classes.find(({ name }) => name === answer.label);
    showAnswer(answer, chosen, this.classes);
    this.flower?.show(chosen);
    const shown = likeliest(this.classes, answer.probabilities, MOST_LANES);
    const key = shown.map(({ index }) => index).join();
    if (key !== this.laneClasses) for (const field of this.fields) field.showClasses(shown);
    this.laneClasses = key;
  }

  loadTypical(classIndex) {
    for (const field of this.fields) field.value = field.typical(classIndex);
    this.ask();
  }

  showExamples() {
    const summarised = this.classes.filter(({ index }) => this.model.inputs.some((it) => it.classes[index]));
    const buttons = summarised.map(({ name, index, colour }) =>
      tinted(html("button", { onclick: () => this.loadTypical(index) }, name), colour),
    );
    byId("examples").append(...buttons);
    byId("typical").hidden = byId("bands").hidden = !buttons.length;
  }

  showFields() {
    const isMany = this.fields.length > MANY_FIELDS;
    byId("fields").append(...this.fields.map(({ element }) => element));
    byId("fields").classList.toggle("many", isMany);
    byId("fields").oninput = () => this.ask();
    byId("filter").hidden = !isMany;
    byId("filter").oninput = ({ target }) => {
      for (const { element, input } of this.fields) {
        element.hidden = !input.name.toLowerCase().includes(target.value.toLowerCase());
      }
    };
  }
}

export function showPredictor(model, base) {
  const predictor = new Predictor(model, base);
  const isFirstShown = ({ name, species }) => (model.positive ? name === model.positive : species === "versicolor");
  byId("rule").textContent = model.decision?.sentences.at(-1) ?? "";
  predictor.showExamples();
  predictor.showFields();
  acceptFiles(model, base);
  predictor.loadTypical(predictor.classes.find(isFirstShown)?.index ?? 0);
}
