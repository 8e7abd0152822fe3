"""`model.md`: the saved model on a page, for a paper or a colleague."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tepal.mentions import as_flag, option, spell, spelling
from tepal.metrics import METRICS, TITLES
from tepal.record.comparison import Comparison
from tepal.record.internals import Tree
from tepal.record.record import Record
from tepal.report import summary
from tepal.report.equation import EQUATION_NOTE, coefficient_rows, rules
from tepal.report.wording import joined, metric_title, number, score, settings, when
from tepal.wording import counted, listed, named, printable, quoted

_MOST_RULES, _MOST_TERMS, _MOST_NAMED = 100, 2000, 40
_KINDS = {
    "number": "numeric",
    "category": "categorical",
    "date": "date",
    "text": "text",
    "list": "multiple-choice",
}
_POOLS = {
    "mean": "a weighted average of the probabilities of",
    "product": "a stack, which weights the log-probabilities of",
    "vote": "a vote of",
}
_AIMS = {
    "flag": "flag {:g}% of rows",
    "recall": "reach a recall of {:g}%",
    "precision": "reach a precision of {:g}%",
}


def _escaped(text: str) -> str:
    """Users' text must not become markup. An underscore within a word is none."""
    return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-])", r"\\\1", printable(text))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *([_escaped(f" {cell}")[1:] for cell in row] for row in rows)]
    lines.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _data(record: Record, run: Comparison) -> str:
    table, splits = record.table, run.splits
    kinds = listed(
        f"{count:,} {_KINDS[it]}" for it, count in Counter(table.inputs.values()).items()
    )
    classes = listed(
        (f"{quoted(name)}, n = {count:,}" for name, count in table.classes.items()), 12
    )
    return joined(
        f"We trained a classifier of {quoted(table.target)} on {counted(table.rows, 'row')} "
        f"({classes}) with {counted(len(table.inputs), 'input')} ({kinds}), using tepal "
        f"{record.versions['tepal']} with seed {run.options.seed}.",
        when(
            any(splits.holdout),
            f"Of these, {sum(splits.holdout):,} were set aside and scored once.",
        ),
        when(run.options.weight == "balanced", "The classes were given equal weight."),
        when(
            run.options.weight not in (None, "balanced"),
            f"Rows were weighted by {quoted(run.options.weight or '')}.",
        ),
        when(
            run.options.outliers != "keep",
            "Rows with a value beyond 1.5 IQR were left out of training",
        )
        + {"keep": "", "drop": ".", "drop-everywhere": " and of scoring."}[run.options.outliers],
    )


def _choice(run: Comparison) -> str:
    chosen, tried = run.chosen, [it for it in run.candidates if it.model != run.baseline.model]
    what = f"{chosen.title[0].lower()}{chosen.title[1:]}"
    if chosen.pooling != "single":
        what = f"{_POOLS[chosen.pooling]} {listed((it.model for it in chosen.members), 20)}"
    elif own := settings(chosen.members[0].settings):
        what += f" ({own})"
    return joined(
        f"We compared {counted(len(tried), 'setting')} of "
        f"{counted(len({it.model for it in tried}), 'model')} by {TITLES[run.options.metric]}, in "
        f"{when(run.splits.folds > 1, 'cross-')}validation on {summary.folds_phrase(run)}.",
        when(
            any(it.stopped and it.stopped.kind == "eliminated" for it in tried),
            "Successive halving stopped the clear losers early.",
        ),
        "Gaps were filled, and inputs scaled and encoded, within each training fold.",
        when(
            run.chosen_inputs,
            f"Each fold also chose {counted(len(run.chosen_inputs or ()), 'input')} by forward "
            "selection.",
        ),
        when(
            forms := {it.settings["curve"] for it in chosen.members if it.settings.get("curve")},
            f"The columns that form a curve were {listed(sorted(forms))} within each row, for the "
            "models that did better so.",
        ),
        when(run.options.calibrate, "Probabilities were calibrated by temperature scaling."),
        f"The final model, fitted again on the training rows, is {what}.",
    )


def _correction(run: Comparison) -> str:
    aims = [
        text.format(100 * it) for name, text in _AIMS.items() if (it := getattr(run.options, name))
    ]
    aims += ["minimise the expected cost of mistakes"] * bool(run.options.cost)
    redone = "made on the earlier blocks and scored on the next"
    if run.validation.kind != "time":
        redone = (
            "repeated on bootstrap resamples of the held-out predictions and scored on the rows "
            "left out (Tsamardinos, Greasidou and Borboudakis, 2018)"
        )
    return joined(
        *(f"The decision rule was set to {aim}." for aim in aims),
        f"To correct the estimate for these choices, they were {redone}.",
    )


def _estimate(run: Comparison) -> Iterator[str]:
    decided = summary.decision_sentences(run) if run.decision else []
    if summary.over_seeds(run):
        decided = [summary.verdict_sentence(run), f"The rest is for seed {run.options.seed} alone."]
    yield _escaped(
        joined(
            *decided,
            summary.estimate_sentence(run),
            summary.caveat(run),
            *summary.check_sentences(run),
        )
    )
    rows = (
        [
            metric_title(it),
            score(it, run.expected[it].value),
            summary.span(run.expected, it),
            score(it, run.guessing[it]),
        ]
        for it in METRICS
        if it in run.expected
    )
    yield _table(["Metric", "Expected", "95% interval", "Guessing"], rows)


def _limits(record: Record, run: Comparison) -> Iterator[str]:
    yield (
        f"The estimate is for {summary.new_rows(run)} that come about as these did. It cannot see "
        "a change in the population, in units or in how the class is assigned."
    )
    smallest = min(record.table.classes.items(), key=lambda pair: pair[1])
    yield f"The smallest class, {quoted(smallest[0])}, has {counted(smallest[1], 'row')}."
    yield from (spell(each.message) for each in run.findings if each.serious)
    yield "The model finds associations, not causes."


def _rules(run: Comparison, tree: Tree) -> Iterator[str]:
    leaves = sorted(rules(tree), key=lambda pair: -pair[1].rows)
    yield (
        f"The tree has {counted(len(leaves), 'rule')}, of which a row meets exactly one. A blank "
        "number counts as the median. The shares are of training rows, before calibration."
        + when(len(leaves) > _MOST_RULES, f" These {_MOST_RULES} cover the most rows.")
    )

    def row(conditions: list[str], shares: dict[int, float], rows: int) -> list[str]:
        ranked = sorted(shares, key=lambda code: -shares[code])
        classes = listed((f"{run.classes[code]} {shares[code]:.0%}" for code in ranked), 3)
        return [" and ".join(conditions) or "always", f"{rows:,}", classes]

    rows = (row(conditions, leaf.shares, leaf.rows) for conditions, leaf in leaves[:_MOST_RULES])
    yield _table(["If", "Rows", "Classes"], rows)


def _model(record: Record, run: Comparison) -> Iterator[str]:
    yield _escaped(f"It needs {named(run.chosen_inputs or record.table.inputs, _MOST_NAMED)}.")
    if isinstance(run.internals, Tree):
        yield from _rules(run, run.internals)
    elif rows := coefficient_rows(run):
        used = [row for row in rows if row["coefficient"]]
        yield _escaped(
            joined(
                f"A class's log-odds against {quoted(rows[0]['against'])} are its intercept, plus "
                f"each coefficient times its term. {EQUATION_NOTE}",
                when(len(used) < len(rows), "Terms with a coefficient of 0 are not listed."),
                when(
                    len(used) > _MOST_TERMS,
                    f"These are the first {_MOST_TERMS:,} of {len(used):,}.",
                ),
            )
        )
        cells = (
            [
                row["class"],
                row["input"],
                row["term"],
                number(row["coefficient"], 5),
                number(row["odds_ratio"], 5),
            ]
            for row in used[:_MOST_TERMS]
        )
        yield _table(["Class", "Input", "Term", "Coefficient", "Odds ratio"], cells)
    else:
        members = (
            [it.model, f"{it.weight:.2f}", settings(it.settings)] for it in run.chosen.members
        )
        yield _table(["Member", "Weight", "Settings"], members)
        yield (
            "It has no short equation. For one, run again with "
            f"`{spell(option('pick', 'logistic'))}`; for rules, with "
            f"`{spell(option('pick', 'tree'))}`."
        )


def render_card(record: Record) -> str:
    run = record.comparisons[0]
    with spelling(as_flag):
        parts = [
            f"# A classifier of {_escaped(record.table.target)}, from "
            f"{_escaped(record.table.name)}",
            "## Methods",
            _escaped(joined(_data(record, run), _choice(run), _correction(run))),
            "## The estimate",
            *_estimate(run),
            "## Limits",
            "\n".join(f"- {_escaped(each)}" for each in _limits(record, run)),
            "## The model",
            *_model(record, run),
        ]
    return "\n\n".join(parts) + "\n"
