"""A decision tree, drawn from the top down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tepal.record.internals import Tree, TreeNode
from tepal.report.blocks import Spec
from tepal.report.charts import grammar as g
from tepal.report.equation import condition
from tepal.wording import counted

MOST_LEAVES = 10
_LEAF_WIDTH, _LEVEL_HEIGHT, _BAR_WIDTH = 112, 92, 72


@dataclass(frozen=True)
class _Placed:
    node: TreeNode
    x: float
    y: int
    lines: tuple[str, str]
    children: tuple[_Placed, ...]


def _opened(nodes: Mapping[int, TreeNode]) -> set[int]:
    """The questions that the most rows meet."""
    opened, waiting = set[int](), [0]
    while len(opened) < MOST_LEAVES - 1 and (asking := [i for i in waiting if nodes[i].question]):
        largest = max(asking, key=lambda index: nodes[index].rows)
        opened.add(largest)
        waiting.remove(largest)
        waiting += sorted([nodes[largest].yes, nodes[largest].no])
    return opened


def _lay_out(nodes: Mapping[int, TreeNode], classes: Sequence[str]) -> list[_Placed]:
    opened, placed = _opened(nodes), list[_Placed]()

    def place(index: int, y: int) -> _Placed:
        node = nodes[index]
        if node.question and index in opened:
            yes, no = (place(child, y + _LEVEL_HEIGHT) for child in (node.yes, node.no))
            lines = node.question.column, condition(node.question)
            own = _Placed(node, (yes.x + no.x) / 2, y, lines, (yes, no))
        else:
            x = (sum(not each.children for each in placed) + 0.5) * _LEAF_WIDTH
            likeliest = classes[max(node.shares, key=node.shares.__getitem__)]
            rows = counted(node.rows, "row") + (" …" if node.question else "")
            own = _Placed(node, x, y, (likeliest, rows), ())
        placed.append(own)
        return own

    place(0, 8)
    return placed


def _pixels(x: str, y: str) -> Spec:
    return {
        channel: {"field": field, "type": "quantitative", "scale": None, "axis": None}
        for channel, field in (("x", x), ("y", y))
    }


def _columns(names: str, rows: Sequence[Sequence[Any]]) -> Spec:
    return g.data(**dict(zip(names.split(), zip(*rows, strict=True), strict=True)))


def tree(fitted: Tree, classes: Sequence[str]) -> Spec:
    placed, parts, branches, texts = _lay_out(fitted.nodes, classes), [], [], []
    names: dict[str, int] = {}

    def number(text: str) -> int:
        return names.setdefault(text, len(names))

    for each in placed:
        left, rows = each.x - _BAR_WIDTH / 2, each.node.rows
        for code, share in each.node.shares.items():
            right = left + share * _BAR_WIDTH
            parts.append((code, round(left, 1), round(right, 1), each.y + 26, share, rows))
            left = right
        whole = " ".join(each.lines)
        texts += [(each.x, each.y + 14 * at, number(each.lines[at]), at, whole) for at in (0, 1)]
        for child, answer in zip(each.children, ("yes", "no"), strict=False):
            branches.append((each.x, each.y + 38, child.x, child.y - 12))
            aside = (each.x + child.x) / 2 + (-14 if answer == "yes" else 14)
            texts.append((aside, each.y + 53, number(answer), 2, f"{whole}: {answer}"))
    at = _pixels("x", "y")
    bar = at | {"x2": g.of("x2"), "color": g.BY_CLASS}
    tip = "{classes[c]}: {s:.0%} of {n:,} rows"
    words = g.mark(
        "text",
        at,
        "{whole}",
        color=g.paint("datum.line == 2 ? muted : ink"),
        fontWeight={"expr": "datum.line ? 400 : 600"},
        text={"expr": "short_names[datum.text]"},
    )
    layers = [
        g.layers(_columns("c x x2 y s n", parts), g.mark("rule", bar, tip, strokeWidth=9)),
        g.layers(_columns("x y text line whole", texts), words),
    ]
    if branches:
        line = g.mark("rule", at | {"x2": g.of("x2"), "y2": g.of("y2")}, color=g.paint("rule"))
        layers.insert(0, g.layers(_columns("x y x2 y2", branches), line))
    height = max(each.y for each in placed) + 36
    width = _LEAF_WIDTH * sum(not each.children for each in placed)
    return g.panel(*layers, height=height, names=list(names)) | {
        "width": width,
        "usermeta": {"label_width": _LEAF_WIDTH - 4},
    }
