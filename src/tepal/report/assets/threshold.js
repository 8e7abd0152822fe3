// A slider that moves the threshold, and with it the counts and the cost. The app uses it too.

function part(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const whole = (count) => Math.round(count).toLocaleString("en");
const shareOf = (some, all) => (all ? `${(100 * some / all).toFixed(1)}%` : "–");
const costIn = (box) => Number(box.value.trim().replace(",", ".") || NaN);

/** `onMove` hears the threshold. Hits and false alarms are shares of all rows. */
export function thresholdSlider(curve, onMove = () => {}) {
  const { thresholds, hits, false_alarms: alarms, scale, name } = curve;
  const last = thresholds.length - 1;
  const slider = part("input", { type: "range", min: 0, max: last, ariaLabel: "Threshold" });
  const [miss, alarm] = curve.costs.map((value) => part("input", { value, inputMode: "decimal", size: 6 }));
  const figures = part("dl", { className: "counts" });
  const costAt = (at) => scale * (costIn(miss) * (hits[last] - hits[at]) + costIn(alarm) * alarms[at]);

  function show() {
    const at = slider.valueAsNumber;
    const [found, wrong, present] = [hits[at], alarms[at], hits[last]].map((share) => share * scale);
    const threshold = thresholds[at].toPrecision(thresholds[at] > 0.99 ? 6 : 3);
    const cost = costAt(at);
    const tiles = [
      ["Threshold", threshold, `probability of ${name}`],
      ["Flagged", whole(found + wrong), `of ${whole(scale)} rows`],
      ["Found", whole(found), `of ${whole(present)}: ${shareOf(found, present)} recall`],
      ["False alarms", whole(wrong), `${shareOf(found, found + wrong)} precision`],
      ["Cost", cost >= 0 ? (cost < 100 ? cost.toPrecision(3) : whole(cost)) : "–", `for ${whole(scale)} rows`],
    ];
    const tile = ([title, value, note]) =>
      part("div", {}, part("dt", {}, title), part("dd", {}, part("b", {}, value), part("small", {}, note)));
    figures.replaceChildren(...tiles.map(tile));
    slider.ariaValueText = `${threshold}: flags ${whole(found + wrong)} and finds ${whole(found)}`;
    onMove(thresholds[at], threshold);
  }

  const ends = part("p", { className: "ends" }, part("span", {}, "Flag fewer"), part("span", {}, "Flag more"));
  const costs = [part("label", {}, "A miss costs ", miss), part("label", {}, "A false alarm costs ", alarm)];
  slider.value = curve.start;
  show();
  const controls = part("p", { className: "costs" }, ...costs);
  return part("div", { className: "slider", oninput: show }, figures, slider, ends, controls);
}

for (const data of document.querySelectorAll(".threshold > script")) {
  const command = part("pre", {});
  const curve = JSON.parse(data.textContent);
  const showCommand = (_, threshold) => (command.textContent = `${curve.command} ${threshold}`);
  data.after(thresholdSlider(curve, showCommand), command);
}
