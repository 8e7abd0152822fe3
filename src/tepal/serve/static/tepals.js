// The geometry of one tepal: a blade of a given length and width, bent along a curved midrib.
// A point on it is (t, u): t runs from base to tip, and u from one edge (-1) to the other (1).

import { clamp } from "./dom.js";

const STEPS = 96;

export const between = (from, to, share) => from + (to - from) * share;
export const spaced = (count, from = 0, to = 1) =>
  Array.from({ length: count }, (_, at) => between(from, to, at / (count - 1)));

function eased(from, to, t) {
  const share = clamp((t - from) / (to - from));
  return share * share * (3 - 2 * share);
}

/** Half-widths that swell from a narrow claw to 1 at `widest`, then close to a tip. */
const outline = (claw, swellsFrom, widest, bluntness) => (t) => {
  if (t >= widest) return Math.max(0, 1 - ((t - widest) / (1 - widest)) ** 2) ** bluntness;
  const stalk = claw * between(0.35, 1, eased(0, swellsFrom + 0.15, t));
  return between(stalk, 1, eased(swellsFrom, widest, t));
};

export const FALL = outline(0.3, 0.22, 0.69, 0.64);
export const STANDARD = outline(0.2, 0.02, 0.66, 0.62);
export const BUD = outline(0.6, 0, 0.4, 0.95);
export const LEAF = outline(0.7, 0, 0.35, 1);

export class Tepal {
  /** Headings are degrees clockwise from straight up. The midrib turns between `bend`'s shares. */
  constructor({ length, width, shape, from, to, bend = [0, 1], ruffle = 0, base = [0, 0] }) {
    Object.assign(this, { length, width, shape, ruffle });
    let [x, y] = base;
    this.midrib = spaced(STEPS + 1).map((t) => {
      const heading = (between(from, to, eased(...bend, t)) * Math.PI) / 180;
      const here = [x, y, heading];
      x += (Math.sin(heading) * length) / STEPS;
      y -= (Math.cos(heading) * length) / STEPS;
      return here;
    });
  }

  point(t, u) {
    const step = Math.min(Math.floor(t * STEPS), STEPS - 1);
    const [x, y, heading] = this.midrib[step].map((start, at) =>
      between(start, this.midrib[step + 1][at], t * STEPS - step),
    );
    // Ruffles only cut inwards, so the blade is never wider than measured.
    const phase = 13 * t + 9 * t ** 8 + 1.1 * Math.sign(u);
    const ruffle = this.ruffle * eased(0.45, 0.8, t) * u * u * (0.5 + 0.5 * Math.sin(phase));
    const across = (u * (1 - ruffle) * this.shape(t) * this.width) / 2;
    return [x + Math.cos(heading) * across, y + Math.sin(heading) * across];
  }

  line(places) {
    return `M${places.map(([t, u]) => this.point(t, u).map((it) => it.toFixed(2))).join("L")}`;
  }

  /** A closed strip between two lines of u, each a function of the share of the way along. */
  strip(from, to, left, right) {
    const shares = spaced(STEPS).map((share) => Math.sin((share * Math.PI) / 2));
    const side = (u) => shares.map((share) => [between(from, to, share), u(share)]);
    return `${this.line([...side(left), ...side(right).reverse()])}Z`;
  }

  get blade() {
    return this.strip(0, 1, () => -1, () => 1);
  }

  /** A spindle that follows the blade. */
  streak(from, to, middle, breadth) {
    const swell = (share) => breadth * Math.sin(Math.PI * share) ** 0.7;
    return this.strip(from, to, (it) => middle - swell(it), (it) => middle + swell(it));
  }

  /** Veins leave the midrib one after another and fan out towards the edge. */
  veins(pairs) {
    const vein = (start, end, reach) =>
      this.line(spaced(20).map((it) => [between(start, end, it), reach * it ** 0.85]));
    const fan = spaced(pairs).flatMap((share) => {
      const start = between(0.04, 0.5, share);
      const end = between(0.52, 0.99, Math.sin(share * 1.5) ** 0.9);
      const reach = between(0.96, 0.24, share ** 3.5);
      return [vein(start, end, -reach), vein(start, end, reach)];
    });
    return vein(0, 0.97, 0) + fan.join("");
  }
}
