// Users' names in charts: cut to fit, yet still different, and never a literal in a spec.

const pen = new OffscreenCanvas(1, 1).getContext("2d");
const lettersOf = (text) => [...text];

function widthOf(text, font) {
  pen.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return pen.measureText(text).width;
}

/** The start and the end of a name, or the start and the place where it leaves its `rivals`. */
function cutTo(name, room, font, rivals = []) {
  const letters = lettersOf(name);
  const shared = (rival) => letters.findIndex((letter, at) => letter !== lettersOf(rival)[at]);
  const parting = Math.max(-1, ...rivals.map(shared));
  for (let size = Math.min(letters.length - 1, Math.floor(room / 3)); size > 2; size--) {
    const head = Math.ceil(size * (parting < 0 ? 0.6 : 0.35));
    const last = letters.length - (size - head);
    const from = parting < 0 ? last : Math.max(head, Math.min(last, parting - Math.floor((size - head) * 0.6)));
    const pieces = [letters.slice(0, head), letters.slice(from, from + size - head)].map((it) => it.join(""));
    const text = pieces.join(from > head ? "…" : "") + (from < last ? "…" : "");
    if (widthOf(text, font) <= room) return text;
  }
  return letters.slice(0, 2).join("");
}

function shortened(names, room, font) {
  const cut = names.map((name) => (widthOf(name, font) <= room ? name : cutTo(name, room, font)));
  return names.map((name, at) => {
    const rivals = names.filter((other, place) => other !== name && cut[place] === cut[at]);
    return rivals.length && name !== cut[at] ? cutTo(name, room, font, rivals) : cut[at];
  });
}

/** The objects in a spec that hold a title, and whether each is an axis. */
function titled(part) {
  const axes = Object.values(part.encoding ?? {}).map((channel) => channel.axis);
  const own = [[part, false], ...axes.map((axis) => [axis, true])];
  return [...own.filter(([it]) => typeof it?.title === "string"), ...(part.layer ?? part.concat ?? []).flatMap(titled)];
}

/** Moves titles into a list, since Vega trips over a literal such as "constructor". */
function takeTitles(spec, neighbours, rooms) {
  const every = [...new Set(neighbours.flatMap(titled).map(([it]) => it.title))];
  const lists = [shortened(every, rooms.panel, "600 13px"), shortened(every, rooms.axis, rooms.axisFont)];
  for (const [holder, isAxis] of titled(spec)) {
    const text = { expr: `titles[${Number(isAxis)}][${every.indexOf(holder.title)}]` };
    holder.title = isAxis ? text : { text };
  }
  return lists;
}
