// A field for each input. Its `value` is typed as in the summaries of /model: a number, days
// since 1970, or the index of a level, and null if blank. Its `cell` is what the API takes.

import { clamp, html, percent, tinted, track } from "./dom.js";

const DAY_MS = 86_400_000;
// As text, since a browser's own number box drops the comma from 0,2. The server reads it.
const NUMBER_BOX = { className: "number", role: "spinbutton", autocomplete: "off", placeholder: "unknown" };
const ARROWS = { ArrowUp: 1, ArrowDown: -1 };

class Field {
  constructor(input, box) {
    this.input = input;
    this.box = box;
    this.lanes = html("div", { className: "lanes", ariaHidden: "true" });
    const unit = input.unit ? [html("span", { className: "quiet" }, ` ${input.unit}`)] : [];
    const label = html("label", { htmlFor: box.id }, input.name, ...unit);
    this.element = html("div", { className: "field" }, label, box, this.lanes);
  }

  /** Without a class, or for one too small to have a summary, the typical of all rows. */
  typical(classIndex) {
    return (this.input.classes[classIndex] ?? this.input.all)?.typical ?? null;
  }

  showClasses(classes) {
    const lanes = classes.map(({ index, name, colour }) => {
      const summary = this.input.classes[index];
      const [from, to, words] = summary ? this.band(summary) : [1, 0, "too few rows to show"];
      return Object.assign(tinted(track(from, to), colour), { title: `${name}: ${words}` });
    });
    this.lanes.replaceChildren(...lanes);
  }
}

class CategoryField extends Field {
  constructor(input, id) {
    const options = input.levels.map((level) => new Option(level, level));
    super(input, html("select", { id }, new Option("(unknown)", ""), ...options));
    this.box.oninput = () => this.showClasses(this.shown ?? []);
  }

  get value() {
    return this.box.selectedIndex > 0 ? this.box.selectedIndex - 1 : null;
  }

  set value(level) {
    this.box.selectedIndex = (level ?? -1) + 1;
    this.box.oninput();
  }

  get cell() {
    return this.input.levels[this.value] ?? null;
  }

  showClasses(classes) {
    super.showClasses((this.shown = classes));
  }

  band({ shares }) {
    const share = shares.find(([level]) => level === this.value)?.[1];
    return share ? [0, share, `${percent(share)} of its rows`] : [1, 0, "uncommon"];
  }
}

/** Texts and lists have no summaries, so a class's typical row leaves them as they are. */
class TextField extends Field {
  constructor(input, id, box = html("textarea", { id, rows: 4, placeholder: "Type or paste" })) {
    super(input, box);
    this.element.classList.add("wide");
  }

  get cell() {
    return this.box.value.trim() || null;
  }

  showClasses() {}
}

class ListField extends TextField {
  constructor(input, id) {
    const ticks = input.levels.map((value) => html("input", { type: "checkbox", value }));
    const labels = ticks.map((tick) => html("label", {}, tick, tick.value));
    const group = { id, className: "options", role: "group", ariaLabel: input.name };
    super(input, id, html("div", group, ...labels));
    this.ticks = ticks;
  }

  get cell() {
    const chosen = this.ticks.filter(({ checked }) => checked).map(({ value }) => value);
    return chosen.length ? chosen : null;
  }
}

class NumberField extends Field {
  constructor(input, id, box = NUMBER_BOX) {
    super(input, html("input", { id, ...box }));
    const [min, max] = sliderRange(input);
    const step = 10 ** -input.decimals;
    this.place = (value) => (value - min) / (max - min || 1);
    const ariaLabel = `${input.name} slider`;
    this.slider = html("input", { type: "range", min, max, step, ariaLabel });
    this.needle = html("div", { className: "needle" });
    this.lanes.before(this.slider);
    this.slider.oninput = () => (this.value = this.slider.valueAsNumber);
    this.box.oninput = () => this.follow();
    if (box === NUMBER_BOX) this.box.onkeydown = (event) => this.stepBy(event, step);
  }

  stepBy(event, step) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    this.value = (this.value ?? this.slider.valueAsNumber) + ARROWS[event.key] * step;
    this.box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  get value() {
    const number = Number(this.box.value.trim().replace(/,(?!\d{3}\b)/, ".").replaceAll(",", "") || NaN);
    return Number.isFinite(number) ? number : null;
  }

  set value(value) {
    this.box.value = value === null ? "" : this.text(value);
    this.follow();
  }

  get cell() {
    const text = this.box.value.trim();
    const cell = text && Number.isFinite(Number(text)) ? Number(text) : text || null;
    return this.input.unit === "%" && this.value !== null ? `${text}%` : cell;
  }

  text(value) {
    return value.toFixed(Math.min(this.input.decimals, 100));
  }

  follow() {
    this.element.classList.toggle("blank", this.value === null);
    this.box.ariaValueNow = this.value;
    if (this.value === null) return;
    this.slider.value = this.value;
    this.needle.style.left = `${100 * clamp(this.place(this.value))}%`;
  }

  showClasses(classes) {
    super.showClasses(classes);
    this.lanes.append(this.needle);
  }

  band({ low, high }) {
    return [this.place(low), this.place(high), `mostly ${this.text(low)} to ${this.text(high)}`];
  }
}

class DateField extends NumberField {
  constructor(input, id) {
    super(input, id, { type: input.decimals ? "datetime-local" : "date", step: "any" });
  }

  get value() {
    return Number.isFinite(this.box.valueAsNumber) ? this.box.valueAsNumber / DAY_MS : null;
  }

  set value(days) {
    super.value = days;
  }

  get cell() {
    return this.box.value || null;
  }

  text(days) {
    const moment = new Date((this.input.decimals ? days : Math.round(days)) * DAY_MS);
    return moment.toISOString().slice(0, this.input.decimals ? 19 : 10);
  }
}

/** The training range, less any wild outlier, with its ends on whole steps. */
function sliderRange({ low, high, all, decimals }) {
  const reach = all && all.high > all.low ? 3 * (all.high - all.low) : Infinity;
  const min = Math.max(low, (all?.low ?? low) - reach);
  const max = Math.min(high, (all?.high ?? high) + reach);
  const scale = 10 ** decimals;
  return [Math.floor(min * scale + 1e-6) / scale, Math.ceil(max * scale - 1e-6) / scale];
}

const KINDS = {
  number: NumberField,
  date: DateField,
  category: CategoryField,
  text: TextField,
  list: ListField,
};

export const createField = (input, index) => new KINDS[input.kind](input, `input-${index}`);
