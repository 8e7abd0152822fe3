"""Score the saved model once on rows that played no part in the choice."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tepal.arrays import Floats
from tepal.errors import InputError
from tepal.judge.intervals import wilson
from tepal.judge.metrics import score_predictions
from tepal.run.decision import Decision
from tepal.run.origin import Origin
from tepal.run.plan import Plan
from tepal.run.result import Exploration
from tepal.search.jobs import Material
from tepal.table.dataset import Finding
from tepal.table.encode import Encoder
from tepal.table.matching import target_position
from tepal.table.read import stream_table
from tepal.table.units import row_hashes

Checks = dict[str, dict[str, Any]]


def _first_test_values(table: Exploration, test: Origin) -> Floats:
    schema = table.dataset.schema
    first = next(stream_table(test.source, schema, encoding=table.study.encoding))
    values = Encoder(schema).encode(first, {}).values
    target_position(first, schema)
    return values


def vet_test_table(table: Exploration, test: Origin) -> list[Finding]:
    """Done before training, so that a wrong file does not waste the run."""
    try:
        theirs = row_hashes(_first_test_values(table, test).T)
    except InputError as error:
        raise InputError(f"In the --test table: {error}") from error
    ours = row_hashes(table.dataset.values.T)
    counts = np.unique(ours, return_counts=True)[1]
    shared, natural = np.isin(theirs, ours).mean(), counts[counts > 1].sum() / len(ours)
    if shared <= 1.5 * natural + 0.05:
        return []
    message = (
        f"{shared:.0%} of the test rows are also training rows, so the test score flatters. "
        "Give --test rows that the model has not seen, or use --holdout."
    )
    return [Finding("test_overlap", message, serious=True)]


def run_checks(
    table: Exploration, plan: Plan, material: Material, decision: Decision, test: Origin | None
) -> Checks:
    checks, rows = {}, plan.holdout
    if len(rows):
        probabilities, predicted = decision.model.run(material.values[rows])
        facts = (material.labels[rows], predicted, probabilities)
        scores = score_predictions(
            *facts, positive=plan.aim.positive, weights=material.weights[rows]
        )
        checks["holdout"] = {"rows": len(rows), **scores}
    if test:
        checks["test"] = decision.model.evaluate(test.source, encoding=table.study.encoding)
    return checks


def check_findings(plan: Plan, decision: Decision, checks: Checks) -> Iterator[Finding]:
    expected = decision.verdict.expected["accuracy"]
    for name, check in checks.items():
        for warning in check.get("warnings", ()):
            yield Finding(name, f"In the {name} table: {warning}")
        accuracy, comparable = check["accuracy"], name == "holdout" or not plan.spec.weight
        if (
            comparable
            and accuracy < expected.low
            and wilson(accuracy, check["rows"])[1] < expected.value
        ):
            yield Finding(
                "below_estimate",
                f"The {name} accuracy of {accuracy:.1%} is below the estimate's interval. Either "
                "the split was unlucky or those rows differ from the rest; trust the lower figure.",
                serious=True,
            )
