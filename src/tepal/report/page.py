"""Put the sections together as one HTML file."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import starmap
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from tepal.errors import is_debugging
from tepal.findings import Finding
from tepal.mentions import Style, as_flag, spelling
from tepal.options import as_study_key
from tepal.record.diagnostics import (
    MOST_CLASSES,
    Diagnostics,
)
from tepal.record.profile import DataProfile
from tepal.record.record import Record
from tepal.report.blocks import Section, Spec, missing
from tepal.report.palette import class_colour
from tepal.report.sections.comparison import comparison_section
from tepal.report.sections.decision import decision_section
from tepal.report.sections.models import models_section
from tepal.report.sections.repeat import repeat_section
from tepal.report.sections.study import study_section
from tepal.report.sections.table import data_section
from tepal.report.sections.verdict import answer_of
from tepal.report.sections.why import why_section
from tepal.report.summary import table_sentence

_HERE = Path(__file__).parent
ASSETS = _HERE / "assets"
_STYLES = ("theme.css", "page.css", "blocks.css", "threshold.css", "print.css")
_CHART_SCRIPTS = ("tooltip.js", "labels.js", "charts.js", "export.js")


def _assets(names: Sequence[str]) -> Markup:
    return Markup("\n".join((ASSETS / name).read_text("utf-8") for name in names))


def _as_json(value: object) -> Markup:
    """Safe inside a script element, which only a `<` could end."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def with_code(text: str) -> Markup:
    """Backticks mark code, and so does a flag, which must not break at its hyphens."""
    pattern = r"`(.+?)`|(?<![\w-])(--[a-z][a-z-]+)"
    return Markup(re.sub(pattern, r"<code>\1\2</code>", str(escape(text))))


def _findings(record: Record) -> list[Finding]:
    """Those of a study's later runs are named for their run."""
    further = [
        replace(each, message=f"In run {run.options.name}: {each.message}")
        for run in record.comparisons[1:]
        for each in run.findings
        if each not in record.findings
    ]
    return [each.spelled() for each in (*record.findings, *further)]


def _guarded(name: str, build: Callable[[], Section | None]) -> Section | None:
    """A fault in one section must not cost the others."""
    try:
        return build()
    except Exception as error:
        if is_debugging():
            raise
        reason = f"drawing it failed with {type(error).__name__}; TEPAL_DEBUG=1 shows where"
        return Section(name, name.capitalize(), "", [missing("", reason)])


def _sections(record: Record, notes: Sequence[str]) -> list[Section]:
    runs = record.comparisons
    builders: dict[str, Callable[[], Section | None]] = {
        "study": lambda: study_section(record),
        "decision": lambda: decision_section(runs[0]) if runs else None,
        "data": lambda: data_section(record, notes),
    }
    if runs:
        builders |= {
            "comparison": lambda: comparison_section(runs),
            "models": lambda: models_section(runs),
            "why": lambda: why_section(runs[0], record.profile),
        }
    builders["repeat"] = lambda: repeat_section(record)
    return list(filter(None, starmap(_guarded, builders.items())))


def render_template(name: str, record: Record, scripts: Sequence[str], **facts: Any) -> str:
    """A page that needs no network. `scripts` are those beyond what draws the charts."""
    specs: list[Spec] = []
    classes = list(record.table.classes)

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
    templates.filters |= {"json": _as_json, "with_code": with_code}
    templates.globals |= {
        "register": register,
        "classes": classes,
        "colours": [class_colour(code) for code in range(len(classes))],
        "most_classes": MOST_CLASSES,
    }
    return templates.get_template(name).render(
        title=record.study.title or record.table.name,
        winner=record.comparisons[0].winner if record.comparisons else "",
        specs=specs,
        styles=_assets(_STYLES),
        scripts=_assets([*_CHART_SCRIPTS, *scripts]),
        vega=Markup(files("tepal_charts").joinpath("vega.js").read_text("utf-8")),  # hatch_build.py
        **facts,
    )


def render_report(record: Record, style: Style | None = None) -> str:
    """Advice names options in that `style`; by default, as the run's command or file would."""
    with spelling(style or (as_study_key if record.study.is_written else as_flag)):
        findings = _findings(record)
        parts = [record.profile, *(run.diagnostics for run in record.comparisons)]
        return render_template(
            "page.html",
            record,
            ["controls.js", "threshold.js"],
            about=[each for each in record.study.about.split("\n\n") if each.strip()],
            shows_rows=any(isinstance(each, DataProfile | Diagnostics) for each in parts),
            size=table_sentence(record),
            answer=answer_of(record.comparisons[0]) if record.comparisons else None,
            warnings=[each.message for each in findings if each.serious],
            sections=_sections(record, [each.message for each in findings if not each.serious]),
        )
