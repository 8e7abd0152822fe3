"""The one definition of the options. Command flags, Python keywords and study files become a Study.

A field with a `help` text is also a flag. This file imports nothing heavy, since `--help` reads it.
"""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from tepal.errors import InputError, unknown
from tepal.mentions import as_flag, option

FORMAT = 1
OWN_ESTIMATOR = "estimator"  # the family of an estimator passed in from Python

Kind = Literal["number", "category", "date", "text", "list"]
LabelType = Literal["str", "int", "float", "bool"]
Effort = Literal["quick", "normal", "thorough"]
Metric = Literal["log_loss", "accuracy", "balanced_accuracy", "f1", "roc_auc", "mcc"]
Outliers = Literal["keep", "drop", "drop-everywhere"]
Scale = bool | Literal["robust"]
Statistic = Literal[
    "holdout_accuracy",
    "cv_accuracy",
    "errors",
    "training_accuracy",
    "loss",
    "parameters",
    "outliers",
    "validation_accuracy",
    "roc_auc",
    "confusion",
]
StudyChart = Literal[
    "regions",
    "confusion",
    "by_class",
    "roc",
    "training",
    "layers",
    "examples",
    "tuning",
    "overfitting",
]

_METRIC_SPELLINGS = {"logloss": "log_loss", "auc": "roc_auc", "matthews": "mcc"}
_SCALES = 'true, false or "robust"'


def _metric(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    name = given.lower().replace("-", "_").replace(" ", "_")
    return _METRIC_SPELLINGS.get(name.removesuffix("_correlation").removesuffix("_corrcoef"), name)


def _text(given: Any) -> Any:
    """A column or a class may be named by a number."""
    if isinstance(given, list):
        return list(map(_text, given))
    return str(given) if type(given) in (int, float, bool) else given


def as_share(given: Any) -> Any:
    """From text such as `5%` or `0.05`. Anything else is left for the caller to refuse."""
    if not isinstance(given, str):
        return given
    try:
        number = float(given.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        return given
    return round(number / 100, 12) if "%" in given else number


def _by_column(given: Any) -> Any:
    """A mapping from columns stands for entries such as `age=-9`."""
    if not isinstance(given, dict):
        return _text(given)
    lists = {name: it if isinstance(it, list | tuple) else [it] for name, it in given.items()}
    return [f"{name}={','.join(map(str, own))}" for name, own in lists.items()]


def _option(
    default: Any,
    help: str = "",
    *,
    explore: bool = False,
    metavar: str | None = None,
    tidy: Callable[[Any], Any] | None = None,
    wanted: str = "",
    **limits: Any,
) -> Any:
    """`explore` offers a run's option to that command too. `wanted` completes "It must be"."""
    facts = {"help": help, "explore": explore, "metavar": metavar}
    facts |= {"tidy": tidy, "wanted": wanted, "limits": limits}
    if isinstance(default, list):
        return field(default_factory=list, metadata=facts)
    return field(default=default, metadata=facts)


def _share(help: str, **limits: Any) -> Any:
    wanted = "a share between 0 and 1, such as 0.9 or 90%"
    return _option(None, help, metavar="SHARE", tidy=as_share, wanted=wanted, gt=0, **limits)


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read the table."""

    target: str | int | None = _option(
        None,
        "The class column: a name, or a position from 1.",
        wanted="a column's name or position",
    )
    drop: list[str] = _option([], "Columns to leave out, separated by commas.", tidy=_text)
    keep: list[str] = _option([], "Columns to use even if the audit objects.", tidy=_text)
    missing: list[str] | None = _option(
        None,
        "The marks for a gap, separated by commas. COLUMN=MARK is for one column.",
        tidy=_by_column,
    )
    type: list[str] = _option(
        [],
        "A column's kind: number, category, date, text or list.",
        metavar="COLUMN=KIND",
        tidy=_by_column,
    )
    header: int | None = _option(None, "The line that holds the names; 0 for none.", ge=0)
    sheet: str | int | None = _option(
        None, "The sheet of a workbook, by name or position.", wanted="a sheet's name or position"
    )
    encoding: str | None = _option(None, "The text's encoding, if detected wrongly.")
    decimal: Literal["point", "comma"] | None = _option(
        None, "point or comma, if 1,234 could be either."
    )
    dates: Literal["day-first", "month-first"] | None = _option(
        None, "day-first or month-first, if 01/02 could be either."
    )
    keep_every_class: bool = False


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    family: str
    name: str | None = None
    scale: Scale | None = _option(None, wanted=_SCALES)
    settings: dict[str, Any] | None = None
    grid: dict[str, list[Any]] | list[dict[str, list[Any]]] | None = _option(
        None, wanted="a table that gives a list of values for each setting"
    )
    members: list[str] | None = None
    hard: bool = False

    @property
    def label(self) -> str:
        return self.name or self.family


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What to compare, and how to judge it."""

    name: str = "main"
    about: str = ""
    models: list[ModelOptions] = _option([], "Families, separated by commas. See `tepal models`.")
    ensembles: bool | None = None  # the usual three; by default only if `models` is empty
    metric: Metric = _option(
        "log_loss", "log_loss, accuracy, balanced_accuracy, f1, roc_auc or mcc.", tidy=_metric
    )
    positive: str | None = _option(None, "The class to find.", tidy=_text)
    cost: str | dict[str, Any] | None = _option(
        None,
        "Answer at least cost: miss=10,false_alarm=1, or a CSV file of true × predicted class.",
        wanted="costs such as miss=10,false_alarm=1, or a file of them",
    )
    flag: float | None = _share("Flag this share of rows as positive, such as 5%.", lt=1)
    recall: float | None = _share("Find this share of the positive rows.", le=1)
    precision: float | None = _share("Have this share of the flagged rows be positive.", le=1)
    threshold: float | None = _share("Flag a row from this probability up.", lt=1)
    max_inputs: int | None = _option(
        None, "Save a model that needs at most N columns.", metavar="N", ge=1
    )
    id: str | None = _option(
        None, "A column that names the rows. It is never an input.", metavar="COLUMN", tidy=_text
    )
    weight: str | None = _option(
        None, "A column of row weights, or `balanced`.", explore=True, tidy=_text
    )
    group: str | None = _option(
        None, "A column whose rows stay together, or `none`.", explore=True, tidy=_text
    )
    time: str | None = _option(
        None, "A column of times, to train on the past only; or `none`.", explore=True, tidy=_text
    )
    folds: int | str | list[list[int | str]] | None = _option(
        None,
        "A number of folds, or a column that gives them.",
        wanted="a number, a column's name, or a list of the rows of each fold",
    )
    repeats: int | None = _option(None, ge=1, le=20)
    holdout: float | None = _option(None, "A share of rows to score once at the end.", gt=0, lt=1)
    validation: float | None = _option(None, gt=0, le=0.5)
    stratify: bool = True
    test: str | None = _option(None, "A table to score once at the end.", metavar="FILE")
    outliers: Outliers = _option("keep", "keep, drop or drop-everywhere.", explore=True)
    scale: Scale | None = _option(None, wanted=_SCALES)
    calibrate: bool = True
    pick: str | None = _option(None, "The leaderboard row to save, or `simplest`.")
    store_rows: bool = _option(False, "Let the saved model hold training rows, as kNN and SVM do.")
    seed: int = _option(0, "Seeds every random choice.", ge=0, lt=2**32 - 1000)
    seeds: int = _option(1, ge=1, le=1000)
    effort: Effort = _option("normal", "quick, normal or thorough.")
    time_limit: float | None = _option(
        None, "Seconds for the whole run.", gt=0, allow_inf_nan=False
    )


@dataclass(frozen=True, kw_only=True)
class FigureOptions:
    statistic: Statistic = _option(MISSING, wanted="one of " + ", ".join(get_args(Statistic)))
    run: str | None = None
    model: str | None = None
    published: int | float | None = None
    note: str = ""
    epoch: int | None = _option(
        None, ge=1
    )  # of a loss or a validation accuracy; by default the last
    label: str | None = None  # the class of an ROC area, or the true class of a confusion count
    predicted: str | None = None

    @property
    def key(self) -> str:
        """Tells apart the statistics of one model."""
        details = (self.epoch, self.label, self.predicted)
        return self.statistic + (repr(details) if any(details) else "")


@dataclass(frozen=True, kw_only=True)
class ChartOptions:
    chart: StudyChart = _option(MISSING, wanted="one of " + ", ".join(get_args(StudyChart)))
    run: str | None = None
    models: list[str] = _option([])


@dataclass(frozen=True, kw_only=True)
class Study(TableOptions):
    """Everything that decides a result."""

    format: int = FORMAT
    title: str = ""
    about: str = ""
    data: str = "iris"
    sha256: str | None = None
    runs: list[RunOptions] = field(
        default_factory=lambda: [RunOptions()],
        metadata={"limits": {"min_length": 1, "max_length": 50}, "wanted": "from 1 to 50 runs"},
    )
    figures: dict[str, FigureOptions] = field(default_factory=dict)
    charts: list[ChartOptions] = field(default_factory=list)

    @property
    def is_written(self) -> bool:
        """It has what only a study file can give, so advice must be for that file."""
        return bool(self.title or self.figures or self.charts or self.runs[1:])


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions:
    """Where a run trains and writes. These do not change its result, so no study holds them."""

    out: Path | None = _option(
        None, "The folder to write. [default: tepal-runs/<table>-<n>]", explore=True
    )
    overwrite: bool = _option(False, "Replace an earlier run in --out.", explore=True)
    copy_table: bool = _option(False, "Put the columns that the run used into the folder.")
    jobs: int | None = _option(None, "Worker processes. [default: by cores and table size]")
    scheduler: str | None = _option(None, "The address of a Dask scheduler to train on.")


TABLE_KEYS = tuple(each.name for each in fields(TableOptions))
AIMS = ("cost", "flag", "recall", "precision", "threshold")  # each sets the operating point


def as_study_key(name: str, value: str | None = None) -> str:
    """How a message names an option to someone who ran a study file."""
    if name not in {*TABLE_KEYS, *(each.name for each in fields(RunOptions))} - {"test"}:
        return as_flag(name, value)
    if value is None:
        return f"the study file's `{name}`"
    if name == "models":
        return f'`{{ family = "{value}" }}` among the study file\'s `models`'
    written = "true" if value == "True" else f'"{value}"'
    is_list = name in ("drop", "keep", "missing", "type")
    return f"`{name} = {f'[{written}]' if is_list else written}` in the study file"


def flags_of(*kinds: Any) -> list[Field[Any]]:
    return [each for kind in kinds for each in fields(kind) if each.metadata.get("help")]


def default_of(definition: Field[Any]) -> Any:
    factory = definition.default_factory
    return definition.default if factory is MISSING else factory()


def given(options: Any) -> Any:
    """As a study file holds them: plain data, without what is at its default."""
    if isinstance(options, list):
        return list(map(given, options))
    if isinstance(options, dict):
        return {name: given(each) for name, each in options.items()}
    if not isinstance(
        options, TableOptions | RunOptions | ModelOptions | FigureOptions | ChartOptions
    ):
        return options
    values = ((each, getattr(options, each.name)) for each in fields(options))
    return {each.name: given(value) for each, value in values if value != default_of(each)}


def parse_study(entries: Mapping[str, Any], *, as_options: bool = False) -> Study:
    """With `as_options`, a fault names the option instead of its place in a study file."""
    if type(version := entries.get("format", FORMAT)) is int and version != FORMAT:
        raise InputError(
            f"The study has format {version}, and this tepal reads format {FORMAT}. "
            "If a newer tepal wrote it, upgrade."
        )
    study = _parse(Study, entries, "", as_options)
    if len({run.name for run in study.runs}) < len(study.runs):
        raise InputError("Two runs have the same `name`. Give each its own.")
    return study


def _parse[Kind](kind: type[Kind], entries: Mapping[str, Any], path: str, as_options: bool) -> Kind:
    definitions = {each.name: each for each in fields(kind)}  # type: ignore[arg-type]
    required = [key for key, each in definitions.items() if default_of(each) is MISSING]
    parsed = {}
    for key in dict.fromkeys([*entries, *required]):
        place = f"{path}.{key}".lstrip(".")
        where = option(key) if as_options and kind is not ModelOptions else f"`{place}`"
        if key not in definitions:
            raise InputError(f"At {where}: {unknown('key', key, definitions)}")
        if key not in entries:
            raise InputError(f"{where} is missing. Add it.")
        value, inner = _checked(definitions[key], entries[key], where)
        if inner and isinstance(value, list):
            numbered = enumerate(value, 1)
            value = [_parse(inner, it, f"{place}[{at}]", as_options) for at, it in numbered]
        elif inner:
            value = {at: _parse(inner, it, f"{place}.{at}", as_options) for at, it in value.items()}
        parsed[key] = value
    return kind(**parsed)


def _checked(definition: Field[Any], value: Any, where: str) -> tuple[Any, Any]:
    """The value, and the kind of options that its items hold, if they do."""
    if type(value) is type(definition.default) and value == definition.default:
        return value, None
    import pydantic

    facts, expected = definition.metadata, definition.type
    *outer, inner = get_args(expected) or [None]
    if is_dataclass(inner):
        expected = dict[str, dict[str, Any]] if outer else list[dict[str, Any]]
    limited: Any = Annotated[expected, pydantic.Field(**facts.get("limits", {}))]
    try:
        tidied = facts["tidy"](value) if facts.get("tidy") else value
        value = pydantic.TypeAdapter(limited).validate_python(tidied, strict=True)
    except pydantic.ValidationError as error:
        wanted = facts.get("wanted") or error.errors()[0]["msg"].removeprefix("Input should be ")
        raise InputError(f"{where} cannot be {str(value)[:80]!r}. It must be {wanted}.") from None
    return value, inner if is_dataclass(inner) else None
