// The served page.

import { enter } from "./api.js";
import { byId, notice } from "./dom.js";
import { showPredictor } from "./predictor.js";

const model = await enter("model");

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
  byId("about").textContent = `${expected} Model: ${model.winner}, trained on ${model.rows.toLocaleString("en")} rows.`;
}

showHeading();
byId("warnings").append(...model.warnings.map((warning) => notice(`Take care. ${warning}`)));
showPredictor(model, "");
document.querySelector("main").hidden = false;
