"""Whether a batch of unlabelled rows is like the training rows, and how it differs."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.data.bags import BagsByInput
from tepal.data.schema import FEWEST_ROWS, Column
from tepal.io.dates import date_text
from tepal.metrics import Interval, Z
from tepal.model.manifest import Manifest
from tepal.model.reference import InputReference, Reference, amounts_of
from tepal.scoring.contrasts import contrast, critical_z
from tepal.wording import named, quoted

_MOST_LEVELS = 30  # of a category: the commonest are tested
_KEPT_CELLS = 500_000  # for medians
_LEAST_CHANGE = 0.01  # in a share


@dataclass(frozen=True)
class Strictness:
    false_alarms: float  # over all the tests together
    least_effect: float  # in standard deviations: with rows enough, any trifle is beyond chance


NOTICEABLE = Strictness(0.03, 0.1)
CLEAR = Strictness(0.001, 0.25)


@dataclass(frozen=True)
class Shifted:
    column: str
    message: str
    effect: float


@dataclass(frozen=True)
class _Test:
    subject: str | int  # what it is about, or a category's bin
    z_score: float
    effect: float
    before: float  # the mean score in training, which is a share unless the test is of ranks
    now: float


def _tests(scores: dict[Any, Any], now: Ints, before: Ints) -> list[_Test]:
    matrix = np.array(list(scores.values()), float)
    means = (matrix @ counts / max(counts.sum(), 1) for counts in (before, now))
    results = zip(scores, *contrast(matrix, now * 1.0, before * 1.0), *means, strict=True)
    return [_Test(*each) for each in results]


def _input_tests(own: InputReference, rows: int, counts: Ints, gaps: int) -> Iterator[_Test]:
    now, before = np.array([counts.sum(), gaps]), np.array([rows - own.gaps, own.gaps])
    if gaps or own.gaps:
        yield from _tests({"gaps": [0, 1]}, now, before)
    bins, before = np.arange(len(counts)), np.array(own.counts)
    if not own.edges:
        common = 1 + np.argsort(-(before + counts)[1:], kind="stable")[:_MOST_LEVELS]
        scores = {
            at: bins == at for at in common.tolist() if before[at] + counts[at] >= FEWEST_ROWS
        }
        yield from _tests({"new": bins == 0} | scores, counts, before)
    elif not own.is_clock:
        ranks = (np.cumsum(before) - before / 2) / before.sum()
        scores = {"level": ranks, "spread": np.abs(ranks - 0.5), "range": bins % bins[-1] == 0}
        yield from _tests(scores, counts, before)


def _amount(column: Column, value: float) -> str:
    if column.kind == "date":
        return date_text(round(value)) if column.could_hold(value) else "beyond the calendar"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"


def _level_phrase(column: Column, test: _Test, before: float, now: float) -> str:
    words = {
        "date": ("earlier", "later"),
        "text": ("shorter", "longer"),
        "list": ("shorter", "longer"),
    }
    way = words.get(column.kind, ("lower", "higher"))[bool(test.effect > 0)]
    old, new = _amount(column, before), _amount(column, now)
    if old == new:
        return f"is often {way}, though its median is still {new}"
    unit = {"text": " characters", "list": " options"}.get(column.kind, "")
    phrase = f"is {way}: its median is {new}{unit}, against {old} in training"
    is_rescaled = column.kind == "number" and before * now > 0 and not 1 / 8 < now / before < 8
    return f"{phrase}, so check its units" if is_rescaled and abs(test.effect) > 1.5 else phrase


def _phrase(column: Column, own: InputReference, test: _Test, median: float) -> str:
    if test.subject == "level":
        return _level_phrase(column, test, own.median, median)
    if test.subject == "spread":
        return f"varies {'more' if test.effect > 0 else 'less'} than in training"
    if test.subject == "range":
        return f"is outside training's range in {test.now:.0%} of rows"
    if test.subject == "new":
        return f"has a value not seen in training in {test.now:.0%} of rows"
    what = "blank" if isinstance(test.subject, str) else quoted(column.levels[test.subject - 1])
    return f"is {what} in {test.now:.0%} of rows, against {test.before:.0%} in training"


def _is_telling(test: _Test, least_z: float, least_effect: float) -> bool:
    if test.subject in ("new", "range") and test.effect < 0:
        return False
    is_slight = abs(test.now - test.before) < _LEAST_CHANGE or abs(test.effect) < least_effect
    return abs(test.z_score) > least_z and not is_slight


class Batch:
    """Counts new rows as they come, in training's bins. It keeps only a few of them."""

    def __init__(self, manifest: Manifest, reference: Reference) -> None:
        self._manifest, self._reference, self._schema = manifest, reference, manifest.schema
        self.rows, self._kept = 0, list[Floats]()
        self._counts = [np.zeros(len(own.counts), int) for own in reference.inputs]
        self._predicted = np.zeros(len(self._schema.classes), int)
        self._stated = self._variance = 0.0

    def add(self, values: Floats, bags: BagsByInput, probabilities: Floats, labels: Ints) -> None:
        amounts = amounts_of(values, bags, self._schema)
        for counts, own, column in zip(
            self._counts, self._reference.inputs, amounts.T, strict=True
        ):
            counts += own.count(column[~np.isnan(column)])
        self.rows += len(labels)
        self._kept.append(amounts)
        if (
            sum(each.size for each in self._kept) > _KEPT_CELLS
        ):  # the share that it is of all so far
            most = max(_KEPT_CELLS // amounts.shape[1], 100)
            self._kept[-1] = amounts[:: 1 + self.rows // most].copy()
        self._predicted += np.bincount(labels, minlength=len(self._predicted))
        stated = probabilities[np.arange(len(labels)), labels]
        self._stated += float(stated.sum())
        self._variance += float(stated @ (1 - stated))

    def shifted(self, strictness: Strictness) -> list[Shifted]:
        """The worst first."""
        reference, found = self._reference, []
        tests = [
            list(_input_tests(own, reference.rows, counts, self.rows - int(counts.sum())))
            for own, counts in zip(reference.inputs, self._counts, strict=True)
        ]
        least_z = critical_z(2 * sum(map(len, tests)), strictness.false_alarms)
        for at, (column, own) in enumerate(
            zip(self._schema.columns, reference.inputs, strict=True)
        ):
            limits = least_z * math.sqrt(own.design_effect), strictness.least_effect
            if telling := [it for it in tests[at] if _is_telling(it, *limits)]:
                found.append(self._described(at, column, own, telling))
        return sorted(found, key=lambda each: -each.effect)

    def _described(
        self, at: int, column: Column, own: InputReference, tests: list[_Test]
    ) -> Shifted:
        effect = max(abs(it.effect) for it in tests)
        gaps = [it for it in tests if it.subject == "gaps"]
        # A move in level also moves the spread and the range, and says more than they do.
        rest = sorted(
            (it for it in tests if it.subject != "gaps"),
            key=lambda it: -abs(it.effect) * (2 if it.subject in ("level", "new") else 1),
        )
        amounts = np.concatenate([each[:, at] for each in self._kept])
        median = float(np.nanmedian(amounts)) if np.isfinite(amounts).any() else own.median
        phrases = (_phrase(column, own, it, median) for it in (*gaps, *rest[:1]))
        return Shifted(
            column.name, f"{quoted(column.name)} {'. It '.join(phrases)}.", float(effect)
        )

    def warnings(self) -> list[str]:
        if not (shifted := self.shifted(CLEAR)):
            return []
        others = [each.column for each in shifted[1:]]
        also = f" {named(others, 4)} {'has' if len(others) == 1 else 'have'} shifted too."
        return [
            "These rows have shifted from those of training, so the stated accuracy may not hold. "
            f"{shifted[0].message}{also * bool(others)} `tepal check` gives the details."
        ]

    def _estimated_accuracy(self) -> Interval:
        """The mean probability of the answers, less what that overstated on held-out rows."""
        value = min(max(self._stated / self.rows - self._reference.answers.overconfidence, 0), 1)
        usual = (self._manifest.expected or {})["accuracy"]
        luck = Z * math.sqrt(self._variance) / self.rows
        down, up = (math.hypot(luck, usual.value - end) for end in (usual.low, usual.high))
        return Interval(value, max(value - down, 0), min(value + up, 1))

    def to_json(self) -> dict[str, Any]:
        accuracy, classes = self._estimated_accuracy(), self._schema.classes
        shares = zip(self._reference.answers.shares, self._predicted / self.rows, strict=True)
        return {
            "rows": self.rows,
            "shifted": [
                {"column": it.column, "message": it.message} for it in self.shifted(NOTICEABLE)
            ],
            "predicted": {
                name: {"training": before, "batch": float(now)}
                for name, (before, now) in zip(classes, shares, strict=True)
            },
            "estimated_accuracy": accuracy.value,
            "expected_accuracy": (self._manifest.expected or {})["accuracy"].value,
            "intervals": {"estimated_accuracy": asdict(accuracy)},
            "assumes": "The estimate assumes that each input means what it did in training, and "
            "goes with the class as it did. A changed unit, or a change in what causes the class, "
            "breaks that unseen.",
        }
