"""What a run tells of its progress, and how it is cancelled."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tepal.errors import Cancelled


class Stage(Enum):
    LOAD = "Reading the table"
    HALVING = "Trying settings on {rows:,} rows"
    CROSS_VALIDATION = "Cross-validating"
    SELECT = "Choosing"
    REFIT = "Training the chosen model"
    SEEDS = "Repeating {run} over seeds"
    DIAGNOSE = "Examining the models"
    RENDER = "Writing the report"


@dataclass(frozen=True)
class ModelScore:
    """The plain held-out accuracy of a setting that has finished, before any correction."""

    model: str
    accuracy: float


@dataclass(frozen=True)
class Progress:
    """A stage has begun or moved on."""

    stage: Stage
    share: float = 0.0  # of the stage that is done
    rows: int = 0  # that each fit trains on, in successive halving
    run: str = ""  # the run of a study that is repeated over seeds
    finished: ModelScore | None = None

    def __str__(self) -> str:
        return self.stage.value.format(rows=self.rows, run=self.run)


@dataclass(frozen=True)
class ModelSaved:
    """The folder now holds a usable model, whatever becomes of the rest of the run."""

    folder: Path


Event = Progress | ModelSaved


@dataclass(frozen=True)
class Monitor:
    """The caller's side of a run: it hears the events, and may cancel."""

    listener: Callable[[Event], None] | None = None
    cancel: threading.Event | None = None

    def emit(self, event: Event) -> None:
        if self.listener:
            self.listener(event)
        self.raise_if_cancelled()

    def raise_if_cancelled(self) -> None:
        if self.cancel and self.cancel.is_set():
            raise Cancelled("The run was cancelled.")
