// Saves a figure, with all its panels and its legend, as SVG or PNG.
const SVG = "http://www.w3.org/2000/svg";
const MARGIN = 16;

function svgElement(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// About a point, as the stylesheet draws each kind of swatch.
const SWATCHES = {
  "shape-1": "M-5-5h10v10h-10z",
  "shape-2": "M0-5 5 5h-10z",
  "shape-3": "M0-5 5 0 0 5-5 0z",
  diamond: "M0-5 5 0 0 5-5 0z",
  bar: "M-6-1.25h12v2.5h-12z",
  tick: "M-1-5h2v10h-2z",
};
const CIRCLE = "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0";
const HEADING_HEIGHT = 50;

/** The figure's title, then what it is of: the table, and the model or other choices. */
function namesOf(figure) {
  const choices = [];
  for (let group = figure.closest(".switch"); group; group = group.parentElement.closest(".switch")) {
    choices.unshift(group.querySelector("select").selectedOptions[0].text);
  }
  const model = figure.closest("#why, #decision") ? [report.winner] : [];
  return [figure.querySelector("h3").textContent, report.title, ...model, ...choices];
}

function svgText(text, attributes) {
  return Object.assign(svgElement("text", attributes), { textContent: text });
}

async function figureAsSvg(figure) {
  await Promise.all([...figure.querySelectorAll(".plot")].map(draw));
  const frame = figure.querySelector(".drawing").getBoundingClientRect();
  const place = (element) => {
    const box = element.getBoundingClientRect();
    const x = box.left + element.parentElement.scrollLeft - frame.left + MARGIN;
    return { x, y: box.top - frame.top + MARGIN + HEADING_HEIGHT, box };
  };
  const [title, ...subjects] = namesOf(figure);
  const panels = [...figure.querySelectorAll(".plot svg")];
  const keys = [...figure.querySelectorAll(".swatch")].map((swatch) => [swatch, swatch.parentElement.textContent]);
  const ends = [
    frame.width + MARGIN,
    MARGIN + Math.max(widthOf(title, "600 16px"), widthOf(subjects.join(" · "), "13px")),
    ...panels.map((svg) => place(svg).x + svg.width.baseVal.value),
    ...keys.map(([swatch, text]) => place(swatch).x + 16 + widthOf(text, "13px")),
  ];
  const width = Math.ceil(Math.max(...ends)) + MARGIN;
  const height = Math.ceil(frame.height) + HEADING_HEIGHT + 2 * MARGIN;
  const image = svgElement("svg", { width, height, "font-family": getComputedStyle(figure).fontFamily });
  image.append(
    svgElement("rect", { width, height, fill: theme.card }),
    svgText(title, { x: MARGIN, y: MARGIN + 14, fill: theme.ink, "font-size": 16, "font-weight": 600 }),
    svgText(subjects.join(" · "), { x: MARGIN, y: MARGIN + 34, fill: theme.muted, "font-size": 13 }),
  );
  for (const panel of panels) {
    const { x, y } = place(panel);
    image.appendChild(svgElement("g", { transform: `translate(${x} ${y})` })).append(panel.cloneNode(true));
  }
  for (const [swatch, text] of keys) {
    const { x, y, box } = place(swatch);
    const [cx, cy, colour] = [x + box.width / 2, y + box.height / 2, getComputedStyle(swatch).color];
    const d = [...swatch.classList].map((it) => SWATCHES[it]).find(Boolean) ?? CIRCLE;
    const paint = swatch.classList.contains("ring") ? { fill: "none", stroke: colour } : { fill: colour };
    image.append(
      svgElement("path", { class: "key", d, transform: `translate(${cx} ${cy})`, ...paint }),
      svgText(text, { x: cx + 11, y: cy + 4.5, fill: theme.muted, "font-size": 13 }),
    );
  }
  return new Blob([new XMLSerializer().serializeToString(image)], { type: "image/svg+xml" });
}

async function asPng(svg) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

function saveButton(figure, format) {
  const title = figure.querySelector("h3").textContent;
  const button = Object.assign(document.createElement("button"), { textContent: format });
  button.setAttribute("aria-label", `Save as ${format}: ${title}`);
  button.addEventListener("click", async () => {
    const svg = await figureAsSvg(figure);
    const href = URL.createObjectURL(format === "PNG" ? await asPng(svg) : svg);
    const name = [title, ...namesOf(figure).slice(2, 3)].join(" ");
    const download = `${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 100)}.${format}`.toLowerCase();
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  return button;
}

for (const figure of new Set(plots.map((plot) => plot.closest("figure")))) {
  const buttons = Object.assign(document.createElement("div"), { className: "save" });
  buttons.append(saveButton(figure, "SVG"), saveButton(figure, "PNG"));
  figure.append(buttons);
}
