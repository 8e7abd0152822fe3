"""The saved model written out: a linear one as coefficients, and a tree as rules."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tepal.record.comparison import Comparison
from tepal.record.internals import Coefficients, Question, Term, Tree, TreeNode
from tepal.report.wording import written

EQUATION_NOTE = (
    "An odds ratio is for one more unit of its term, or else of its input, with the others "
    "unchanged. A category's levels are compared with its commonest one, and a blank number counts "
    "as the median. The coefficients are shrunk towards zero for prediction, so they have no "
    "intervals and measure no causes."
)
_MOST_LOG = 700.0


def coefficient_rows(run: Comparison) -> list[dict[str, Any]]:
    """Each class's log-odds against the largest class that is not the positive one."""
    if not isinstance(found := run.internals, Coefficients):
        return []
    counts = np.where(np.arange(len(run.classes)) == run.sought, -1, run.splits.training)
    base = int(counts.argmax())
    terms, weights = [Term("(intercept)"), *found.terms], [found.intercepts, *found.weights]
    return [
        {
            "input": term.column,
            "term": term.part,
            "class": name,
            "against": run.classes[base],
            "coefficient": own[code] - own[base],
            "odds_ratio": math.exp(min(own[code] - own[base], _MOST_LOG)),
        }
        for code, name in enumerate(run.classes)
        if code != base
        for term, own in zip(terms, weights, strict=True)
    ]


def condition(question: Question, holds: bool = True, digits: int = 4) -> str:
    """What is asked of the column."""
    if question.test == "at_most":
        limit = written(question.threshold, question.is_date, digits)
        return f"{question.part} {'≤' if holds else '>'} {limit}".lstrip()
    if question.test == "has":
        return f"{'has' if holds else 'lacks'} {question.level}"
    return (
        f"is {'' if holds else 'not '}{question.level if question.test == 'level' else 'missing'}"
    )


def rules(tree: Tree) -> Iterator[tuple[list[str], TreeNode]]:
    """Each leaf with its conditions. Of two limits on one side, the later is the tighter."""
    waiting: list[tuple[int, dict[tuple[Any, ...], str]]] = [(0, {})]
    while waiting:
        index, conditions = waiting.pop()
        node = tree.nodes[index]
        if not (asked := node.question):
            yield list(conditions.values()), node
            continue
        for child, holds in ((node.no, False), (node.yes, True)):
            key = (asked.column, asked.test, asked.part, asked.level, holds)
            text = f"{asked.column} {condition(asked, holds, 6)}"
            waiting.append((child, conditions | {key: text}))
