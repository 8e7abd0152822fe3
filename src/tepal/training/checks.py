"""Score the saved model once on rows that played no part in the choice."""

from tepal.metrics import Evaluation, evaluation_of
from tepal.model.notes import Warnings
from tepal.record.comparison import Check
from tepal.store.origin import Origin
from tepal.training.final import FinalModel


def run_checks(
    final: FinalModel, test: Origin | None, encoding: str | None
) -> dict[Check, Evaluation]:
    checks: dict[Check, Evaluation] = {}
    plan, data = final.plan, final.plan.data
    if len(rows := plan.holdout):
        probabilities, predicted = final.model.run(data.values[rows], data.bags)
        checks["holdout"] = evaluation_of(
            data.labels[rows],
            predicted,
            probabilities,
            plan.dataset.schema.classes,
            positive=plan.objective.positive,
            weights=data.weights[rows],
        )
    if test:
        weight = plan.dataset.weight or plan.options.weight
        checks["test"] = final.model.evaluation(
            test.source, Warnings(), encoding=encoding, weight=weight
        )
    return checks
