"""What a search found: out-of-fold predictions, or why a candidate has none."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tepal.arrays import Floats, Ints
from tepal.reasons import Reason
from tepal.search.candidates import Candidate, SharedFit


@dataclass(frozen=True)
class SearchResult:
    """The mappings are by index into `candidates`."""

    candidates: list[Candidate]
    # Repeat × position in `Folds.rows` × class, for the candidates that ran on every fold.
    log_proba: Mapping[int, Floats] = field(default_factory=dict)
    seconds: Mapping[int, float] = field(default_factory=dict)
    stopped: Mapping[int, Reason] = field(default_factory=dict)
    halving_rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # it scored on
    halving_log_proba: Mapping[int, Floats] = field(default_factory=dict)  # on those rows
    most_training_rows: int | None = None  # when time or memory allows only a sample

    def finished_by_model(self) -> dict[str, list[int]]:
        models: dict[str, list[int]] = {}
        for index in sorted(self.log_proba):
            models.setdefault(self.candidates[index].model, []).append(index)
        return models

    def with_time(self, spent: Iterable[tuple[SharedFit, float]]) -> SearchResult:
        """A shared fit's time is divided among its candidates."""
        seconds = dict(self.seconds)
        for fit, own in spent:
            for index in fit.candidates:
                seconds[index] = seconds.get(index, 0) + own / len(fit.candidates)
        return replace(self, seconds=seconds)

    def with_stopped(self, reasons: Mapping[int, Reason]) -> SearchResult:
        kept = {index: own for index, own in self.log_proba.items() if index not in reasons}
        return replace(self, log_proba=kept, stopped={**self.stopped, **reasons})

    def with_finished(self, log_proba: Mapping[int, Floats]) -> SearchResult:
        stopped = {index: why for index, why in self.stopped.items() if index not in log_proba}
        return replace(self, log_proba={**self.log_proba, **log_proba}, stopped=stopped)
