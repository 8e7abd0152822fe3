"""What a run shows in the terminal."""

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

from tepal.events import Event, ModelSaved
from tepal.mentions import spell
from tepal.options import Metric
from tepal.reasons import why_skipped
from tepal.wording import printable, shell_word

if TYPE_CHECKING:
    from tepal.record.comparison import Comparison
    from tepal.record.record import Figure, Record

Listener = Callable[[Event], None]
_METRICS: tuple[Metric, ...] = ("accuracy", "balanced_accuracy", "log_loss")


def _text(words: str, style: str = "") -> Text:
    """Users' names may hold markup or escape codes; both are shown as plain text."""
    return Text(printable(spell(words)), style)


@contextmanager
def progress_bar() -> Iterator[Listener]:
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    hidden = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task, stages = bar.add_task("Starting", total=1.01), set()

        def update(event: Event) -> None:
            if isinstance(event, ModelSaved):
                console.print(_text(f"Saved the model in {event.folder}", "dim"), soft_wrap=True)
                return
            stage = _text(str(event)).plain
            bar.update(task, description=stage, completed=event.share)
            if hidden and stage not in stages:
                stages.add(stage)
                print(f"{stage}...", file=sys.stderr)

        yield update


def _table(*headings: str, numeric: range) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index in numeric else "left", overflow="fold")
    return table


def _number(value: Any, form: str) -> str:
    return "n/a" if value is None else format(value, form)


def _leaderboard(run: Comparison) -> Table:
    from tepal.metrics import TITLES
    from tepal.report.summary import lead_metric, mark_of, saved_first
    from tepal.report.wording import score

    shown = list(dict.fromkeys([*_METRICS, lead_metric(run)]))
    table = _table(
        "rank", "model", *(TITLES[it] for it in shown), "", numeric=range(2, len(shown) + 2)
    )
    for rank, row in saved_first(run):
        scores = ("n/a" if row.metrics[it] is None else score(it, row.metrics[it]) for it in shown)
        style = "bold" if row.model == run.winner else ""
        table.add_row(str(rank), _text(row.model), *scores, mark_of(run, row), style=style)
    return table


def _figures(figures: dict[str, Figure]) -> Table:
    table = _table("figure", "published", "ours", "range over seeds", numeric=range(1, 4))
    for name, figure in figures.items():
        form = "," if isinstance(figure.value, int) else ".3f"
        spread = f"{figure.low:.3f} to {figure.high:.3f}" if figure.low != figure.high else ""
        published = "" if figure.published is None else f"{figure.published:,}"
        table.add_row(_text(name), published, _number(figure.value, form), spread)
    return table


def _show_comparison(out: Console, record: Record) -> None:
    from tepal.report.summary import leaderboard_key

    run = record.comparisons[0]
    out.print("", _leaderboard(run), "", sep="\n", soft_wrap=False)
    out.print(_text(leaderboard_key(run), "dim"))
    for name, reason in run.skipped.items():
        out.print(_text(f"Not ranked: {name} ({why_skipped(name, reason)}).", "dim"))
    if record.figures:
        out.print(_figures(record.figures), soft_wrap=False)
    out.print()
    _show_verdict(out, run)


def _show_verdict(out: Console, run: Comparison) -> None:
    from tepal.report.summary import further_sentences, verdict_sentence

    out.print(_text(verdict_sentence(run), "bold"))
    for sentence in further_sentences(run):
        out.print(_text(sentence))


def show_decision(record: Record, folder: Path) -> None:
    out = Console(soft_wrap=True)
    _show_verdict(out, record.comparisons[0])
    _show_ending(out, record, folder)


def show(record: Record, folder: Path) -> None:
    from tepal.report.summary import table_sentence

    out = Console(soft_wrap=True)
    out.print(_text(table_sentence(record), "bold"))
    for finding in record.findings:
        if not finding.serious:
            out.print(_text(f"- {finding.message}"))
    if record.comparisons:
        _show_comparison(out, record)
    _show_ending(out, record, folder)


def _show_ending(out: Console, record: Record, folder: Path) -> None:
    from tepal.store.folder import earlier_files

    warnings = Console(stderr=True, soft_wrap=True)
    for finding in record.findings:
        if finding.serious:
            warnings.print(_text(f"Warning: {finding.message}", "bold yellow"))
    out.print(_text(""), _text(f"Report:   {folder / 'report.html'}"), sep="\n")
    if record.comparisons:
        if (run := record.comparisons[0]).suggested:
            aim = f"--flag {100 * run.suggested.shares[run.positive or 0]:.2g}%"
            out.print(_text(f"Decide:   tepal decide {shell_word(str(folder))} {aim}"))
        out.print(_text(f"Predict:  tepal predict {shell_word(str(folder))} NEW_ROWS.csv"))
        out.print(_text(f"Serve:    tepal serve {shell_word(str(folder))}"))
    for copy in (name for name in earlier_files(folder) if name.startswith("table.")):
        note = f"The folder holds a copy of the table, {copy}, to repeat the run from."
        out.print(_text(note, "dim"))
