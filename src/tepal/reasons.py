"""Why a setting, a model or a chart has no result."""

from dataclasses import dataclass
from typing import Literal

from tepal.mentions import option


@dataclass(frozen=True)
class OutOfTime:
    kind: Literal["out_of_time"] = "out_of_time"

    def __str__(self) -> str:
        return "time ran out"


@dataclass(frozen=True)
class Failed:
    cause: str
    kind: Literal["failed"] = "failed"

    @classmethod
    def of(cls, error: BaseException) -> Failed:
        return cls(" ".join(str(error).split())[:300] or type(error).__name__)

    def __str__(self) -> str:
        return f"failed: {self.cause}"


@dataclass(frozen=True)
class Eliminated:
    """Successive halving did not promote it."""

    rows: int
    log_loss: float
    best_log_loss: float
    kind: Literal["eliminated"] = "eliminated"

    def __str__(self) -> str:
        return (
            f"dropped after a trial on {self.rows:,} rows, with a log loss of "
            f"{self.log_loss:.3f} against the best of {self.best_log_loss:.3f}"
        )


@dataclass(frozen=True)
class Unsuited:
    """It does not suit such a table."""

    why: str
    kind: Literal["unsuited"] = "unsuited"

    def __str__(self) -> str:
        return self.why


@dataclass(frozen=True)
class Unavailable:
    """A library that it needs cannot be loaded on this machine."""

    why: str
    kind: Literal["unavailable"] = "unavailable"

    def __str__(self) -> str:
        return self.why


@dataclass(frozen=True)
class TooFewMembers:
    kind: Literal["too_few_members"] = "too_few_members"

    def __str__(self) -> str:
        return "fewer than two of its members finished"


@dataclass(frozen=True)
class NotRequested:
    kind: Literal["not_requested"] = "not_requested"

    def __str__(self) -> str:
        return "the run was made or pickled without diagnostics"


@dataclass(frozen=True)
class Interrupted:
    kind: Literal["interrupted"] = "interrupted"

    def __str__(self) -> str:
        return "the run was stopped before it had examined the models"


Reason = (
    OutOfTime
    | Failed
    | Eliminated
    | Unsuited
    | Unavailable
    | TooFewMembers
    | NotRequested
    | Interrupted
)


def why_skipped(model: str, reason: Reason) -> str:
    """Why a model has no leaderboard row, and the option that gives it one."""
    if isinstance(reason, Eliminated | Unsuited):
        return f"{reason}; {option('models', model)} brings it back"
    return str(reason)
