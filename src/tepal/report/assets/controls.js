// The selectors, the sortable tables, the theme and printing.
const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function choose(group, index) {
  group.querySelector("select").selectedIndex = index;
  group.querySelectorAll(":scope > .option").forEach((option, at) => {
    option.classList.toggle("shown", at === index);
  });
}

// The history keeps these over a reload, and needs no leave to store anything.
function remember() {
  const chosen = switches.map((group) => group.querySelector("select").selectedIndex);
  history.replaceState({ chosen, theme: root.dataset.theme }, "");
}

/** Whatever card is being read stays in place, if the new choice has one of that title. */
function keepingPlace(group, change) {
  const titles = () => [...group.querySelectorAll(".card h3")].filter((it) => it.offsetParent);
  const top = (title) => title.getBoundingClientRect().top;
  const isInView = (title) => title.closest(".card").getBoundingClientRect().bottom > innerHeight / 3;
  const before = titles().filter(isInView).map((title) => [title.textContent, top(title)]);
  const isScrolledInto = group.getBoundingClientRect().top < 0;
  change();
  for (const [text, was] of isScrolledInto ? before : []) {
    const same = titles().find((title) => title.textContent === text);
    if (!same) continue;
    const restore = () => scrollBy(0, top(same) - was);
    const above = [...group.querySelectorAll(".plot")].filter((plot) => top(plot) < top(same));
    restore();
    return Promise.all(above.map(draw)).then(restore); // their heights are known only then
  }
}

// A plane or a kind of rows, once chosen, stays chosen for every model.
const switches = [...document.querySelectorAll(".switch")];
for (const group of switches) {
  group.querySelector("select").addEventListener("change", ({ target }) => {
    const { text, index } = target.selectedOptions[0];
    keepingPlace(group, () => choose(group, index));
    for (const other of switches) {
      const alike = other !== group && other.dataset.label === group.dataset.label;
      if (alike && other.querySelector("select").options[index]?.text === text) choose(other, index);
    }
    remember();
  });
}

if (history.state?.chosen.length === switches.length) {
  switches.forEach((group, at) => choose(group, Math.min(history.state.chosen[at], group.children.length - 2)));
  root.dataset.theme = history.state.theme ?? "";
  followTheme();
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const cellOf = (row) => row.cells[heading.cellIndex];
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  const sign = ascending ? 1 : -1;
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [cellOf(first), cellOf(second)];
    const [hasA, hasB] = [a, b].map((cell) => "value" in cell.dataset);
    if (hasA !== hasB) return hasB - hasA; // cells without a number go last either way
    if (hasA) return sign * (a.dataset.value - b.dataset.value);
    return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  });
  body.append(...rows);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll(".sortable th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}

document.getElementById("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
  root.dataset.theme = isDark ? "light" : "dark";
  followTheme();
  remember();
});
addEventListener("hashchange", remember); // a link to a section starts an entry of its own
prefersDark.addEventListener("change", followTheme);

// Paper is light and narrow, and needs the charts that were never scrolled to.
let screenTheme;
addEventListener("beforeprint", () => {
  screenTheme = root.dataset.theme ?? "";
  root.dataset.theme = "light";
  root.classList.add("printing");
  theme = readTheme();
  plots.forEach(draw);
});
addEventListener("afterprint", () => {
  root.dataset.theme = screenTheme;
  root.classList.remove("printing");
  followTheme();
});
