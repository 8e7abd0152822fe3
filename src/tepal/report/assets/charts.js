// Draws each chart as it nears the screen, at the width and in the theme of the moment.
const report = JSON.parse(document.getElementById("report").textContent);
const plots = window.vegaEmbed ? [...document.querySelectorAll(".plot")] : [];
const drawings = new Map(); // plot → { look, done }, a promise of its view
// A circle, a square, a triangle and a diamond of about equal area.
const SHAPES = ["circle", "M-.9-.9h1.8v1.8h-1.8z", "M0-1.3L1.3 1H-1.3z", "M0-1.3L1.3 0 0 1.3-1.3 0z"];
const EMBEDDING = {
  mode: "vega-lite",
  renderer: "svg",
  ast: true, // the page's security policy forbids eval
  actions: false,
  defaultStyle: false,
  tooltip: showTooltip,
};
let focus = -1; // the class that the legends highlight
let theme = readTheme();

function readTheme() {
  const probe = document.body.appendChild(document.createElement("i"));
  const colours = ["card", "wash", "line", "rule", "muted", "ink", "accent", "alert"].map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(colours);
}

function configFor() {
  const font = getComputedStyle(document.body).fontFamily;
  const codes = report.classes.map((_, code) => code);
  return {
    font,
    background: "transparent",
    padding: { top: 4, right: 6, bottom: 2, left: 2 },
    aria: false,
    view: { stroke: null },
    title: { anchor: "start", color: theme.ink, fontSize: 13, fontWeight: 600, offset: 8 },
    text: { color: theme.ink, fontSize: 11.5 },
    axis: {
      domainColor: theme.rule,
      tickColor: theme.rule,
      tickSize: 4,
      gridColor: theme.line,
      labelColor: theme.muted,
      labelFontSize: 11,
      labelPadding: 5,
      labelSeparation: 6,
      labelLimit: 0,
      titleColor: theme.muted,
      titleFontSize: 12,
      titleFontWeight: 400,
      titlePadding: 8,
    },
    axisYQuantitative: { domain: false, ticks: false },
    axisYDiscrete: { labelColor: theme.ink, labelFontSize: 12, labelPadding: 8 },
    scale: { barBandPaddingInner: 0.25 },
    range: { category: report.colours, symbol: codes.map((code) => SHAPES[code % SHAPES.length]) },
  };
}

// A class keeps its colour and shape even in a chart that lacks some classes.
function fixClassScales(part) {
  for (const channel of [part.encoding?.color, part.encoding?.shape]) {
    if (channel?.field === "c") channel.scale = { domain: report.classes.map((_, code) => code) };
  }
  (part.layer ?? part.concat ?? []).forEach(fixClassScales);
}

function specFor(plot, available) {
  const specOf = (each) => report.specs[each.dataset.spec];
  const [spec, config] = [structuredClone(specOf(plot)), configFor()];
  const width = Math.max(available, spec.usermeta?.narrowest ?? 0);
  const rooms = { panel: width - 50, axis: Math.min(width - 60, 280), axisFont: "12px" };
  fixClassScales(spec);
  if (spec.usermeta?.cells) {
    const across = Math.floor((width - 56) / spec.usermeta.cells) - spec.spacing;
    const up = Math.min(across, 165);
    Object.assign(config.view, { continuousWidth: across, continuousHeight: up, stroke: theme.line });
    Object.assign(rooms, { axis: up, axisFont: across < 100 ? "9px" : "12px" });
    config.axis.grid = false;
    if (across < 100) Object.assign(config.axis, { titleFontSize: 9, labelFontSize: 9, titlePadding: 4 });
  } else if (!spec.width) {
    spec.width = Math.min(width, spec.usermeta?.widest ?? width);
    spec.autosize = { type: "fit-x", contains: "padding" };
  }
  const labelWidth = spec.usermeta?.label_width ?? Math.min(width * 0.36, 220);
  const values = {
    ...theme,
    focus,
    room: width,
    classes: report.classes,
    short_classes: shortened(report.classes, labelWidth, "12px"),
    short_names: shortened(spec.params?.[0].value ?? [], labelWidth, spec.usermeta?.label_width ? "600 11.5px" : "12px"),
    titles: takeTitles(spec, [...plot.parentElement.children].map(specOf), rooms),
  };
  spec.params = [...(spec.params ?? []), ...Object.entries(values).map(([name, value]) => ({ name, value }))];
  return { ...spec, config };
}

function draw(plot) {
  const width = plot.clientWidth;
  const look = `${width} ${theme.ink}`;
  const before = drawings.get(plot);
  if (!width || before?.look === look) return before?.done;
  const done = Promise.resolve(before?.done).then(async (old) => {
    old?.finalize();
    const { view } = await vegaEmbed(plot, specFor(plot, width), EMBEDDING);
    plot.style.minHeight = `${plot.querySelector("svg").getAttribute("height")}px`;
    if (report.specs[plot.dataset.spec].width) plot.scrollLeft = (plot.scrollWidth - width) / 2; // a wide tree starts at its root
    const isCut = (each) => each.scrollWidth > each.clientWidth + 8;
    plot.parentElement.nextElementSibling.hidden = ![...plot.parentElement.children].some(isCut);
    if (isCut(plot)) plot.tabIndex = 0;
    plot.setAttribute("role", "img");
    plot.setAttribute("aria-label", plot.closest("figure").querySelector("figcaption").innerText);
    plot.dataset.drawn = "";
    return view;
  });
  drawings.set(plot, { look, done });
  return done;
}

// One chart at a time, so that scrolling stays smooth.
const near = new Set();
const waiting = new Set();

function drawSoon(plot) {
  if (!waiting.size) setTimeout(drawNext);
  waiting.add(plot);
}

function drawNext() {
  const [plot] = waiting;
  waiting.delete(plot);
  if (waiting.size) setTimeout(drawNext);
  draw(plot);
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      near[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) drawSoon(target);
    }
  },
  { rootMargin: "700px 0px" },
);
plots.forEach((plot) => watcher.observe(plot));
addEventListener("resize", () => near.forEach(drawSoon));

function followTheme() {
  theme = readTheme();
  near.forEach(drawSoon);
}

function highlight(code) {
  focus = code === focus ? -1 : code;
  for (const { done } of drawings.values()) done.then((view) => view.signal("focus", focus).runAsync());
  for (const key of document.querySelectorAll("button.key")) {
    key.setAttribute("aria-pressed", Number(key.value) === focus);
  }
}

function classKey(name, code) {
  const key = Object.assign(document.createElement("button"), { className: "key", value: code });
  const swatch = Object.assign(document.createElement("i"), { className: `swatch shape-${code % SHAPES.length}` });
  swatch.style.color = report.colours[code];
  key.append(swatch, name);
  key.title = "Highlight this class in every chart";
  key.setAttribute("aria-pressed", false);
  key.addEventListener("click", () => highlight(code));
  return key;
}

for (const legend of document.querySelectorAll(".legend[data-classes]")) {
  legend.prepend(...report.classes.slice(0, legend.dataset.classes).map(classKey));
}
