"""The shape of a study. Command options and Python keywords become one too."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tepal.errors import InputError, unknown
from tepal.families.base import Effort
from tepal.judge.metrics import Metric

FORMAT = 1
TABLE_KEYS = {
    "target",
    "drop",
    "keep",
    "missing",
    "sheet",
    "encoding",
    "decimal",
    "dates",
    "keep_every_class",
}
Statistic = Literal[
    "holdout_accuracy",
    "cv_accuracy",
    "errors",
    "training_accuracy",
    "loss",
    "parameters",
    "outliers",
]

_METRIC_SPELLINGS = {"logloss": "log_loss", "auc": "roc_auc", "matthews": "mcc"}


def _metric(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    name = given.lower().replace("-", "_").replace(" ", "_")
    return _METRIC_SPELLINGS.get(name.removesuffix("_correlation").removesuffix("_corrcoef"), name)


def _text(given: Any) -> Any:
    return str(given) if type(given) in (int, float, bool) else given


_Name = Annotated[str, BeforeValidator(_text)]
_Share = Annotated[float, Field(gt=0, lt=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class ModelSpec(_Table):
    family: str
    name: str | None = None
    scale: bool | Literal["robust"] | None = None
    settings: dict[str, Any] | None = None
    grid: dict[str, list[Any]] | list[dict[str, list[Any]]] | None = None
    members: list[str] | None = None
    hard: bool = False

    @property
    def label(self) -> str:
        return self.name or self.family


class RunSpec(_Table):
    name: str = "main"
    about: str = ""
    models: list[ModelSpec] = []
    ensembles: bool | None = None  # the usual three; by default only if `models` is empty
    metric: Annotated[Metric, BeforeValidator(_metric)] = "log_loss"
    positive: _Name | None = None
    weight: _Name | None = None
    group: _Name | None = None
    time: _Name | None = None
    folds: int | str | list[list[int | str]] | None = None
    repeats: Annotated[int, Field(ge=1, le=20)] | None = None
    holdout: _Share | None = None
    validation: Annotated[float, Field(gt=0, le=0.5)] | None = None
    stratify: bool = True
    test: str | None = None
    outliers: Literal["keep", "drop", "drop-everywhere"] = "keep"
    scale: bool | Literal["robust"] | None = None
    calibrate: bool = True
    pick: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32 - 1000)] = 0
    seeds: Annotated[int, Field(ge=1, le=1000)] = 1
    effort: Effort = "normal"
    time_limit: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class FigureSpec(_Table):
    statistic: Statistic
    run: str | None = None
    model: str | None = None
    published: int | float | None = None
    note: str = ""


class Study(_Table):
    format: int = FORMAT
    title: str = ""
    about: str = ""
    data: str = "iris"
    sha256: str | None = None
    target: str | int | None = None
    drop: list[_Name] = []
    keep: list[_Name] = []
    missing: list[_Name] | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    keep_every_class: bool = False
    runs: Annotated[list[RunSpec], Field(min_length=1, max_length=50)] = [RunSpec.model_construct()]
    figures: dict[str, FigureSpec] = {}


_TABLES: dict[str, type[_Table]] = {"runs": RunSpec, "models": ModelSpec, "figures": FigureSpec}
_WANTED = {
    "folds": "a number, a column's name, or a list of the rows of each fold",
    "grid": "a table that gives a list of values for each setting",
    "scale": 'true, false or "robust"',
    "target": "a column's name or position",
    "sheet": "a sheet's name or position",
    "statistic": "one of " + ", ".join(get_args(Statistic)),
}


def _fault(error: Mapping[str, Any], as_options: bool) -> InputError:
    table: type[_Table] = Study
    path, place = "", iter(error["loc"])
    for key in place:
        path += f"[{key + 1}]" if isinstance(key, int) else f".{key}"
        if key not in _TABLES or (index := next(place, None)) is None:
            break
        table = _TABLES[key]
        path += f"[{index + 1}]" if isinstance(index, int) else f".{index}"
    where = f"--{key}".replace("_", "-") if as_options else f"`{path.lstrip('.')}`"
    if error["type"] == "extra_forbidden":
        fault = unknown("key", key, table.model_fields)
        return fault if as_options else InputError(f"At {where}: {fault}")
    if error["type"] == "missing":
        return InputError(f"{where} is missing. Add it.")
    wanted = _WANTED.get(key) or error["msg"].removeprefix("Input should be ")
    return InputError(f"{where} cannot be {str(error['input'])[:80]!r}. It must be {wanted}.")


def parse_study(entries: Mapping[str, Any], *, as_options: bool = False) -> Study:
    if type(version := entries.get("format", FORMAT)) is int and version != FORMAT:
        raise InputError(
            f"The study has format {version}, and this tepal reads format {FORMAT}. "
            "If a newer tepal wrote it, upgrade."
        )
    try:
        return Study.model_validate(entries)
    except ValidationError as error:
        raise _fault(error.errors()[0], as_options) from None
