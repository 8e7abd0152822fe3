// One run: its progress while it goes, then the verdict and what can be done with the model.

import { bar } from "./answer.js";
import { enter, pause } from "./api.js";
import { byId, html, notice } from "./dom.js";
import { showPredictor } from "./predictor.js";
import { rememberChoices } from "./setup.js";
import { action, addressOf, figure, post, runPath, say, share, showHeading } from "./shared.js";
import { thresholdSlider } from "./threshold.js";

const POLL_MS = 300;
const ENDINGS = {
  cancelled: ["Cancelled", ""],
  failed: ["It could not finish", ""],
  stopped: ["It stopped before it finished", "Its process was ended from outside, as happens when memory runs out or the computer is turned off. Your other runs are not affected."],
};
const DOWNLOADS = {
  "model.tepal": "The model, for tepal to predict or serve with",
  "model.onnx": "The export, for programs in any language",
  "model.md": "The methods, the estimate and the limits, for a paper",
  "hard_rows.csv": "Rows whose class is worth checking",
  "report.html": "The report, which shows some of the table's rows",
};

function showProgress({ state, progress }) {
  const [title, reason] = ENDINGS[state] ?? [`${progress.stage ?? "Starting"}…`];
  const models = Object.entries(progress.models ?? {}).sort((a, b) => b[1] - a[1]);
  if (byId("stage").textContent !== title) byId("stage").textContent = title;
  if (progress.share) byId("share").value = progress.share;
  else byId("share").removeAttribute("value");
  say("ending", progress.fault ?? reason);
  byId("finished").replaceChildren(...models.map(([name, accuracy]) => bar(name, 0, accuracy, share(accuracy))));
  for (const id of ["share", "cancel", "may-leave"]) byId(id).hidden = state !== "running";
  byId("finished-key").hidden = !models.length || state !== "running";
  byId("going").hidden = false;
}

/** A run of tepal 0.2.0 has only its figures. */
function plainVerdict({ expected, winner, target }) {
  if (!expected) return `A first look at ${target}. No model was trained.`;
  return `The chosen model, ${winner}, should get about ${figure(expected.accuracy)} of new rows right.`;
}

function showVerdict(run) {
  const { sentence = plainVerdict(run), caveat, tiles = [], notes = [] } = run.answer ?? {};
  const tile = ({ label, value, note }) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, html("b", {}, value), html("small", {}, note)));
  say("lede", sentence);
  say("caveat", caveat);
  byId("tiles").append(...tiles.map(tile));
  byId("warnings").append(...run.warnings.map((warning) => notice(`Take care. ${warning}`)));
  byId("remarks").textContent = notes.join(" ");
  byId("more").hidden = !notes.length;
  Object.assign(byId("report"), { href: run.links.report, hidden: !run.links.report });
  byId("result").hidden = false;
}

function showThreshold({ curve, name }) {
  let threshold;
  const onMove = (value) => {
    threshold = value;
    byId("decide").disabled = !(value > 0 && value < 1);
  };
  byId("threshold-about").textContent =
    `A row is flagged as ${curve.name} when its probability reaches the threshold. These are plain counts of held-out rows.`;
  byId("threshold-about").after(thresholdSlider(curve, onMove));
  byId("decide").onclick = action(async () => {
    const { run } = await post(`${runPath(name)}/decide`, { threshold, positive: curve.name });
    location.assign(addressOf("run", run));
  });
  byId("threshold").hidden = false;
}

function showDownloads({ links, command }) {
  const item = ([name, about]) => html("li", {}, html("a", { href: links[name] }, name), html("span", {}, about));
  byId("downloads").append(...Object.entries(DOWNLOADS).filter(([name]) => links[name]).map(item));
  say("command", command);
  byId("command-key").hidden = !command;
  byId("take").hidden = false;
}

export async function showRun(name) {
  const path = runPath(name);
  showHeading(name);
  byId("cancel").onclick = action(() => post(`${path}/cancel`));
  byId("again").onclick = action(async () => {
    const { table, options } = await post(`${path}/again`);
    rememberChoices(table, options);
    location.assign(addressOf("table", table));
  });
  let run = await enter(path);
  byId("run").hidden = false;
  while (run.state === "running") {
    showProgress(run);
    await pause(POLL_MS);
    run = await enter(path);
  }
  byId("again").hidden = !run.can_repeat;
  if (run.state !== "finished") return showProgress(run);
  byId("going").hidden = true;
  showHeading(run.title || name, run.size);
  showVerdict(run);
  showDownloads(run);
  if (run.curve) showThreshold(run);
  if (!run.expected) return;
  showPredictor(await enter(`${path}/model/model`), `${path}/model/`);
  byId("use").hidden = false;
}
