// Show a prediction: its label, probabilities, drivers, notes and picture.

import { request } from "./api.js";
import { byId, html, percent, tinted, track } from "./dom.js";

const MOST_BARS = 6;
const MOST_NOTES = 5;
const pictures = new Map();

export function bar(name, from, to, figure) {
  const ends = [html("span", {}, name), html("span", { className: "figure" }, figure)];
  return html("li", {}, ends[0], track(from, to), ends[1]);
}

/** The `most` likeliest classes. While all fit they keep their places, for an easier read. */
export function likeliest(classes, probabilities, most) {
  if (classes.length <= most) return classes;
  return classes.toSorted((a, b) => probabilities[b.name] - probabilities[a.name]).slice(0, most);
}

function showProbabilities(classes, probabilities) {
  const barOf = ({ name, colour }) =>
    tinted(bar(name, 0, probabilities[name], percent(probabilities[name])), colour);
  const first = likeliest(classes, probabilities, MOST_BARS);
  const others = classes.filter((each) => !first.includes(each));
  byId("probabilities").replaceChildren(...first.map(barOf));
  byId("other-probabilities").replaceChildren(...others.map(barOf));
  byId("other-classes").hidden = !others.length;
}

function showDrivers({ drivers, towards, base }) {
  const largest = Math.max(0.1, ...drivers.map(({ effect }) => Math.abs(effect)));
  const bars = drivers.slice(0, MOST_BARS).map(({ input, effect }) => {
    const points = Math.round(1000 * Math.abs(effect)) / 10;
    const sign = points ? (effect < 0 ? "−" : "+") : "";
    const item = bar(input, 0, Math.abs(effect) / largest, `${sign}${points.toFixed(1)}`);
    item.classList.toggle("against", effect < 0);
    return item;
  });
  byId("drivers").replaceChildren(...bars);
  byId("drivers-key").textContent = bars.length
    ? `Points added to the probability of ${towards}, from ${percent(base)}.`
    : "No input moves this answer.";
}

async function showPicture({ name, picture }) {
  const image = byId("picture");
  image.alt = name;
  if (!picture) return void (image.hidden = true);
  // Fetched, because an <img> cannot send the token.
  if (!pictures.has(picture)) {
    pictures.set(picture, request(picture).then((it) => it.blob()).then(URL.createObjectURL));
  }
  const src = await pictures.get(picture);
  if (image.alt === name) Object.assign(image, { src, hidden: false });
}

export function showAnswer(answer, chosen, classes) {
  const chance = percent(answer.probabilities[chosen.name]);
  for (const id of ["answer", "question", "ticker"]) tinted(byId(id), chosen.colour);
  byId("label").textContent = chosen.name;
  byId("chance").textContent = `${chance} likely`;
  const doubt = answer.unusual ? "Unlike anything in training: do not rely on it." : answer.notes[0];
  byId("ticker").replaceChildren(`${chosen.name} · ${chance}`, ...(doubt ? [html("small", {}, doubt)] : []));
  byId("possible").textContent = answer.possible?.length > 1 ? `Cannot be ruled out: ${answer.possible.join(", ")}.` : "";
  byId("unusual").hidden = !answer.unusual;
  const notes = answer.notes.slice(0, MOST_NOTES);
  if (answer.notes.length > MOST_NOTES) notes.push(`And ${answer.notes.length - MOST_NOTES} more.`);
  byId("notes").replaceChildren(...notes.map((note) => html("li", {}, note)));
  showProbabilities(classes, answer.probabilities);
  showDrivers(answer);
  showPicture(chosen);
  showFault("");
}

export function showFault(message) {
  Object.assign(byId("fault"), { textContent: message, hidden: !message });
  byId("answer").classList.toggle("stale", Boolean(message));
  if (message) byId("ticker").replaceChildren("No answer", html("small", {}, message));
}
