// An iris seen from the side, as SVG about its heart at (0, 0): in paint, or as an outline.
// The sepals are the three drooping falls, and the petals the three upright standards.

import { svg } from "./dom.js";
import { BUD, FALL, LEAF, STANDARD, Tepal } from "./tepals.js";

const STEM_END = 300;

const path = (kind, d, more = {}) => svg("path", { class: kind, d, ...more });

/** From back to front. Sizes are in the units of the drawing. */
function partsOf({ sepal_length, sepal_width, petal_length, petal_width }) {
  const sepal = { length: sepal_length, width: sepal_width, shape: FALL, ruffle: 0.075 };
  const petal = { length: petal_length, width: petal_width, shape: STANDARD, ruffle: 0.08 };
  const arm = { length: sepal_length * 0.4, width: sepal_width * 0.19, shape: STANDARD };
  return [
    ["standard", { ...petal, from: -44, to: -6 }],
    ["standard", { ...petal, from: 46, to: 9 }],
    ["fall", { ...sepal, from: -58, to: -160, bend: [0, 0.95] }],
    ["fall", { ...sepal, from: 60, to: 155, bend: [0, 0.95] }],
    ["arm", { ...arm, from: -50, to: -84 }],
    ["arm", { ...arm, from: 52, to: 84 }],
    ["standard", { ...petal, from: -3, to: 4 }],
    ["fall", { ...sepal, from: 177, to: 183, base: [0, -3] }],
    ["arm", { ...arm, length: arm.length * 0.7, from: 178, to: 180, base: [0, -5] }],
  ].map(([kind, form]) => [kind, new Tepal(form)]);
}

function gradient(id, kind, radius) {
  const stops = [0, 0.3, 0.62, 1].map((offset) => svg("stop", { offset }));
  const place = { gradientUnits: "userSpaceOnUse", cx: 0, cy: 0, r: radius };
  return svg("radialGradient", { id, class: `${kind}-paint`, ...place }, ...stops);
}

function shading(kind, tepal) {
  const lit = tepal.point(0.6, 1)[1] < tepal.point(0.6, -1)[1] ? 1 : -1; // the upper side
  const folds = [
    path("shade", tepal.streak(0.25, 1, -0.9 * lit, 0.32)),
    path("shade", tepal.streak(0.6, 1, -0.08 * lit, 0.08)),
    path("sheen", tepal.streak(0.4, 0.98, 0.66 * lit, 0.26)),
    path("sheen", tepal.streak(0.65, 0.97, -0.4 * lit, 0.1)),
  ];
  const signal = [
    path("halo", tepal.streak(0.1, 0.82, 0, 0.68)),
    path("halo", tepal.streak(0.1, 0.74, 0, 0.54)),
    path("halo", tepal.streak(0.1, 0.68, 0, 0.42)),
    path("signal", tepal.streak(0, 0.62, 0, 0.36)),
  ];
  return svg("g", { filter: "url(#soft)" }, ...folds, ...(kind === "fall" ? signal : []));
}

function paintedPart([kind, tepal], index) {
  const { blade } = tepal;
  const [paint, clip] = [`paint-${index}`, `clip-${index}`];
  const reach = Math.hypot(...tepal.point(1, 0));
  const details = [
    shading(kind, tepal),
    path("veins", tepal.veins({ fall: 12, standard: 6, arm: 2 }[kind])),
    ...(kind === "fall" ? [path("ridge", tepal.streak(0.15, 0.6, 0, 0.08))] : []),
  ];
  return svg(
    "g",
    { class: kind },
    gradient(paint, kind, reach),
    svg("clipPath", { id: clip }, path("", blade)),
    path("cast", blade, { filter: "url(#soft)" }),
    path("blade", blade, { fill: `url(#${paint})` }),
    svg("g", { "clip-path": `url(#${clip})` }, ...details),
  );
}

function greenery() {
  const leaf = (x, length, width, from, to) =>
    new Tepal({ base: [x, STEM_END], length, width, from, to, shape: LEAF, bend: [0.3, 1] });
  const leaves = [
    leaf(-8, 235, 20, -12, -52),
    leaf(-12, 150, 15, -30, -62),
    leaf(14, 205, 18, 38, 72),
  ];
  const bud = (length, width, from, to) =>
    new Tepal({ base: [56, 184], length, width, from, to, shape: BUD });
  const furled = bud(66, 17, 30, 20);
  return [
    gradient("leaf-paint", "leaf", STEM_END),
    ...leaves.flatMap((it) => [path("leaf", it.blade), path("leaf-rib", it.veins(0))]),
    path("stem branch", `M-2 ${STEM_END - 20}Q26 232 56 184`),
    path("bud", furled.blade),
    path("sheen", furled.streak(0.2, 1, -0.3, 0.25)),
    ...[bud(42, 11, 12, 22), bud(34, 10, 48, 30)].map((sheath) => path("sheath", sheath.blade)),
    path("stem", `M0 4C2 90 -7 200 -2 ${STEM_END}`),
  ];
}

export const painted = (sizes) => [...greenery(), ...partsOf(sizes).map(paintedPart)];

export const outlined = (sizes) => [
  path("", `M0 0C2 90 -5 200 -2 ${STEM_END}`),
  ...partsOf(sizes).flatMap(([kind, tepal]) => [
    path("blade", tepal.blade),
    path("veins", tepal.veins(kind === "fall" ? 4 : 0)),
  ]),
];
