// The plate: the measured flower in paint, beside the outline of a typical one, on one scale.

import { outlined, painted } from "./bloom.js";
import { svg } from "./dom.js";
import { between } from "./tepals.js";

export const SPECIES_COLOURS = { setosa: "#5548d6", versicolor: "#a04cc4", virginica: "#5f8ff0" };

const HEART_Y = 202;
const ROOM = { sepal_length: 226, sepal_width: 190, petal_length: 197, petal_width: 190 };
const GLIDE_MS = 70;

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

export class Flower {
  constructor(plate, { measures, unit }, fields) {
    this.plate = plate;
    this.centimetre = unit === "mm" ? 10 : 1;
    this.fields = mapValues(measures, (name) => fields.find(({ input }) => input.name === name));
    this.bloom = svg("g", { id: "bloom", transform: `translate(220 ${HEART_Y})` });
    this.outline = svg("g", { id: "outline", transform: `translate(578 ${HEART_Y})` });
    this.caption = svg("text", { x: 738, y: 414, "text-anchor": "end", class: "caption" });
    this.ruler = svg("path", { class: "ruler" });
    const region = { filterUnits: "userSpaceOnUse", x: -240, y: -240, width: 480, height: 480 };
    plate.append(
      svg("filter", { id: "soft", ...region }, svg("feGaussianBlur", { stdDeviation: 3 })),
      this.outline,
      this.bloom,
      this.caption,
      this.ruler,
      svg("text", { x: 24, y: 400 }, "2 cm"),
    );
    plate.removeAttribute("hidden");
  }

  /** A blank measurement is drawn as typical of the class. */
  show({ index, name, species }) {
    const typical = mapValues(this.fields, (it) => it.typical(index) ?? it.input.high);
    const measured = mapValues(this.fields, (it, key) => it.value ?? typical[key]);
    // One scale fits all of training, and it shrinks only for a flower larger than that.
    const largest = mapValues(this.fields, (it, key) => Math.max(it.input.high, measured[key]));
    const scale = Math.min(...Object.keys(ROOM).map((key) => ROOM[key] / largest[key]));
    const scaled = (sizes) => mapValues(sizes, (size) => Math.max(0.5, size * scale));
    const title = species ? `Iris ${species}` : name;
    this.plate.ariaLabel = `Your flower, drawn to scale as ${title}, beside a typical one`;
    this.caption.textContent = `typical ${species ?? name}`;
    this.ruler.setAttribute("d", `M24 408v6h${2 * this.centimetre * scale}v-6`);
    this.outline.replaceChildren(...outlined(scaled(typical)));
    this.glideTo(scaled(measured));
  }

  glideTo(goal) {
    cancelAnimationFrame(this.frame);
    const isStill = !this.sizes || matchMedia("(prefers-reduced-motion: reduce)").matches;
    let before = performance.now() - GLIDE_MS / 4;
    const step = () => {
      const now = performance.now();
      const share = 1 - Math.exp((before - now) / GLIDE_MS);
      const isNear = ([key, size]) => Math.abs(size - this.sizes[key]) < 0.5;
      const isDone = isStill || Object.entries(goal).every(isNear);
      const nearer = (size, key) => between(this.sizes[key], size, share);
      this.sizes = isDone ? goal : mapValues(goal, nearer);
      this.bloom.replaceChildren(...painted(this.sizes));
      before = now;
      if (!isDone) this.frame = requestAnimationFrame(step);
    };
    step();
  }
}
