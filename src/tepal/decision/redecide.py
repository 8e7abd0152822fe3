"""The same run at another operating point."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tepal.decision.apply import finished_archive, with_operating_point
from tepal.decision.costs import plain_costs, read_costs
from tepal.errors import InputError
from tepal.mentions import option
from tepal.model.archive import Archive
from tepal.options import AIMS, parse_study
from tepal.record.record import Record
from tepal.wording import listed


def redecided(record: Record, archive: Archive, given: Mapping[str, Any]) -> tuple[Record, Archive]:
    """`given` has one of `AIMS`, and perhaps `positive`."""
    run, *others = record.comparisons
    if not run.cross_fitted:
        raise InputError(
            "This run was saved by an earlier tepal, without the scores that a threshold is set "
            "by. Train again: `tepal study` on its study.toml repeats it."
        )
    entries = {name: plain_costs(value) for name, value in given.items() if value is not None}
    if not entries.keys() & AIMS:
        raise InputError(f"Say what to aim at, with one of {listed(map(option, AIMS))}.")
    (asked,) = parse_study({"runs": [entries]}, as_options=True).runs
    aims: dict[str, Any] = {name: getattr(asked, name) for name in AIMS}
    aims["cost"] = read_costs(asked.cost, Path())
    options = replace(run.options, **aims, positive=asked.positive or run.options.positive)
    run = with_operating_point(replace(run, options=options))
    study = replace(record.study, runs=[options, *record.study.runs[1:]])
    return replace(record, study=study, comparisons=[run, *others]), finished_archive(archive, run)
