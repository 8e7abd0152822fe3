// Saves a figure, with all its panels and its legend, as SVG or PNG.
const SVG = "http://www.w3.org/2000/svg";
const MARGIN = 16;

function svgElement(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

async function figureAsSvg(figure) {
  await Promise.all([...figure.querySelectorAll(".plot")].map(draw));
  const frame = figure.querySelector(".drawing").getBoundingClientRect();
  const place = (element) => {
    const box = element.getBoundingClientRect();
    const scrolled = element.parentElement.scrollLeft;
    return { x: box.left + scrolled - frame.left + MARGIN, y: box.top - frame.top + MARGIN, box };
  };
  const panels = [...figure.querySelectorAll(".plot svg")];
  const width = Math.ceil(Math.max(frame.width, ...panels.map((svg) => svg.width.baseVal.value))) + 2 * MARGIN;
  const height = Math.ceil(frame.height) + 2 * MARGIN;
  const image = svgElement("svg", { width, height, "font-family": getComputedStyle(figure).fontFamily });
  image.append(svgElement("rect", { width, height, fill: theme.card }));
  for (const panel of panels) {
    const { x, y } = place(panel);
    image.appendChild(svgElement("g", { transform: `translate(${x} ${y})` })).append(panel.cloneNode(true));
  }
  for (const swatch of figure.querySelectorAll(".swatch")) {
    const { x, y, box } = place(swatch);
    const colour = getComputedStyle(swatch).color;
    const [cx, cy] = [x + box.width / 2, y + box.height / 2];
    const fill = swatch.classList.contains("ring") ? "none" : colour;
    const label = svgElement("text", { x: cx + 11, y: cy + 4.5, fill: theme.muted, "font-size": 13 });
    label.textContent = swatch.parentElement.textContent;
    image.append(svgElement("circle", { cx, cy, r: 4.5, fill, stroke: colour }), label);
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
    const download = `${title.replace(/[^\p{L}\p{N}]+/gu, "-")}.${format}`.toLowerCase();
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
