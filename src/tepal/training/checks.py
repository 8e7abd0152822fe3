"""Score the saved model once on rows that played no part in the choice."""

from tepal.data.bags import bags_among
from tepal.model.evaluation import Labelled
from tepal.model.notes import Warnings
from tepal.record.comparison import Check
from tepal.scoring.evaluation import Answered
from tepal.store.origin import Origin
from tepal.training.final import FinalModel


def run_checks(
    final: FinalModel, test: Origin | None, encoding: str | None
) -> dict[Check, Labelled]:
    checks: dict[Check, Labelled] = {}
    plan, data = final.plan, final.plan.data
    if len(rows := plan.holdout):
        values, bags = data.values[rows][:, final.inputs], bags_among(data.bags, final.inputs)
        probabilities, predicted = final.model.run(values, bags)
        answered = Answered(data.labels[rows], predicted, probabilities, data.weights[rows])
        checks["holdout"] = Labelled(answered)
    if test:
        weight = plan.dataset.weight or plan.options.weight
        checks["test"] = final.model.labelled(
            test.source, Warnings(), encoding=encoding, weight=weight
        )
    return checks
