"""Put the sections together as one HTML file."""

import json
import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from itertools import starmap
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from threadpoolctl import threadpool_limits

from tepal.inspect.inspection import inspect
from tepal.inspect.survey import Survey, survey_of
from tepal.report.blocks import Section, Spec, missing
from tepal.report.palette import class_colour
from tepal.report.sections.comparison import comparison_section
from tepal.report.sections.models import models_section
from tepal.report.sections.repeat import repeat_section
from tepal.report.sections.study import study_section
from tepal.report.sections.table import MOST_CLASSES, data_section
from tepal.report.sections.verdict import answer_of
from tepal.report.sections.why import why_section
from tepal.run.result import Exploration, Run
from tepal.run.summary import table_sentence
from tepal.table.dataset import Finding

_HERE = Path(__file__).parent
_STYLES = ("theme.css", "page.css", "blocks.css", "print.css")
_SCRIPTS = ("tooltip.js", "charts.js", "export.js", "controls.js")


def _assets(names: Sequence[str]) -> Markup:
    return Markup("\n".join((_HERE / "assets" / name).read_text("utf-8") for name in names))


def _as_json(value: object) -> Markup:
    """Safe inside a script element, which only a `<` could end."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`(.+?)`", r"<code>\1</code>", str(escape(text))))


def _findings(table: Exploration, runs: Sequence[Run]) -> list[Finding]:
    """Those of a study's later runs are named for their run."""
    further = [
        Finding(each.kind, f"In run {run.spec.name}: {each.message}", each.serious)
        for run in runs[1:]
        for each in run.findings
        if each not in table.findings
    ]
    return [*table.findings, *further]


def _guarded(name: str, build: Callable[[], Section | None]) -> Section | None:
    """The report is written before the model is, so a fault in it must not cost the run."""
    try:
        return build()
    except Exception as error:
        if os.environ.get("TEPAL_DEBUG"):
            raise
        reason = f"drawing it failed with {type(error).__name__}; TEPAL_DEBUG=1 shows where"
        return Section(name, name.capitalize(), "", [missing("", reason)])


def _sections(
    table: Exploration, runs: Sequence[Run], survey: Survey, notes: Sequence[str]
) -> list[Section]:
    builders: dict[str, Callable[[], Section | None]] = {
        "study": lambda: study_section(runs) if runs else None,
        "data": lambda: data_section(table, runs, survey, notes),
    }
    if runs:
        inspection = cache(lambda: inspect(runs, survey))
        builders |= {
            "comparison": lambda: comparison_section(runs, inspection().portraits),
            "models": lambda: models_section(runs, inspection()),
            "why": lambda: why_section(runs[0], survey, inspection()),
        }
    builders["repeat"] = lambda: repeat_section(table)
    return list(filter(None, starmap(_guarded, builders.items())))


def render_page(table: Exploration) -> str:
    runs = [table, *table.others] if isinstance(table, Run) else []
    findings, classes = _findings(table, runs), table.dataset.schema.classes
    notes = [each.message for each in findings if not each.serious]
    with threadpool_limits(1):  # on products this small, threads cost more than they save
        sections = _sections(table, runs, survey_of(table.dataset), notes)
    specs: list[Spec] = []

    def register(spec: Spec) -> int:
        specs.append(spec)
        return len(specs) - 1

    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"json": _as_json, "with_code": _with_code}
    templates.globals |= {
        "register": register,
        "classes": classes,
        "colours": [class_colour(code) for code in range(len(classes))],
        "most_classes": MOST_CLASSES,
    }
    return templates.get_template("page.html").render(
        title=table.study.title or table.dataset.name,
        about=[each for each in table.study.about.split("\n\n") if each.strip()],
        size=table_sentence(table),
        answer=answer_of(runs[0]) if runs else None,
        warnings=[each.message for each in findings if each.serious],
        sections=sections,
        specs=specs,
        styles=_assets(_STYLES),
        scripts=_assets(_SCRIPTS),
        vega=Markup(files("tepal_charts").joinpath("vega.js").read_text("utf-8")),  # hatch_build.py
    )
