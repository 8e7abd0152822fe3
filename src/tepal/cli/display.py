"""What a run shows in the terminal."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from tepal.run.result import Exploration, Run


def _text(words: str, style: str = "") -> Text:
    """Users' names may hold markup or escape codes; both are shown as plain text."""
    return Text("".join(each if each.isprintable() else " " for each in words), style)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    hidden = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task, stages = bar.add_task("Starting", total=1.01), set()

        def update(stage: str, share: float) -> None:
            bar.update(task, description=_text(stage).plain, completed=share)
            if hidden and stage not in stages:
                stages.add(stage)
                print(f"{_text(stage).plain}...", file=sys.stderr)

        yield update


def _table(*headings: str, numeric: range) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index in numeric else "left", overflow="fold")
    return table


def _number(value: Any, form: str) -> str:
    return "n/a" if value is None else format(value, form)


def _leaderboard(run: "Run") -> Table:
    from tepal.judge.metrics import TITLES

    shown = list(dict.fromkeys(["accuracy", "balanced_accuracy", "log_loss", run.plan.aim.metric]))
    table = _table("model", *(TITLES[name] for name in shown), "", numeric=range(1, len(shown) + 1))
    for row in run.standings:
        chosen = row["model"] == run.winner
        scores = (_number(row[name], ".1%" if "accuracy" in name else ".3f") for name in shown)
        mark = "chosen" if chosen else "ties with best" if row["tied_with_best"] else ""
        table.add_row(_text(row["model"]), *scores, mark, style="bold" if chosen else "")
    return table


def _figures(run: "Run") -> Table:
    table = _table("figure", "published", "ours", "range over seeds", numeric=range(1, 4))
    for name, figure in run.figures.items():
        form = "," if isinstance(figure["value"], int) else ".3f"
        spread = (
            f"{figure['low']:.3f} to {figure['high']:.3f}"
            if figure["low"] != figure["high"]
            else ""
        )
        published = "" if figure["published"] is None else f"{figure['published']:,}"
        table.add_row(_text(name), published, _number(figure["value"], form), spread)
    return table


def show(run: "Exploration", folder: Path) -> None:
    from tepal.run.result import Run
    from tepal.run.summary import further_sentences, table_sentence, verdict_sentence

    out, warnings = Console(soft_wrap=True), Console(stderr=True, soft_wrap=True)
    out.print(_text(table_sentence(run), "bold"))
    for finding in run.findings:
        if not finding.serious:
            out.print(_text(f"- {finding.message}"))
    if isinstance(run, Run):
        out.print("", _leaderboard(run), "", sep="\n", soft_wrap=False)
        for name, reason in run.skipped.items():
            out.print(_text(f"Not ranked: {name} ({reason}).", "dim"))
        if run.figures:
            out.print(_figures(run), soft_wrap=False)
        if run.skipped or run.figures:
            out.print()
        out.print(_text(verdict_sentence(run), "bold"))
        for sentence in further_sentences(run):
            out.print(_text(sentence))
    for finding in run.findings:
        if finding.serious:
            warnings.print(_text(f"Warning: {finding.message}", "bold yellow"))
    out.print(_text(""), _text(f"Report:   {folder / 'report.html'}"), sep="\n")
    if isinstance(run, Run):
        out.print(_text(f"Predict:  tepal predict {shlex.quote(str(folder))} NEW_ROWS.csv"))
        out.print(_text(f"Serve:    tepal serve {shlex.quote(str(folder))}"))
        if copy := run.origin.copy_name(folder, "table"):
            out.print(
                _text(
                    f"The folder holds a copy of the table, {copy}, to repeat the run from.",
                    "dim",
                )
            )
