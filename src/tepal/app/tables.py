"""Uploaded tables that have no run yet, and how each was read."""

import re
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tepal
from tepal.decision.aim import positive_of
from tepal.errors import InputError
from tepal.io.cells import as_texts
from tepal.io.read import Table, read_table, sheets_of
from tepal.io.source import BUILT_IN
from tepal.mentions import spell
from tepal.report.summary import table_sentence
from tepal.run import Exploration
from tepal.wording import shortened

_SHOWN_ROWS, _SHOWN_CHARACTERS = 4, 24


class Drafts:
    """Each table is alone in a folder under a random name. They go when the app stops."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def new_path(self, name: str) -> Path:
        """Only the ending and the plain letters of the browser's name for it are trusted."""
        plain = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(" .-")
        if re.fullmatch(r"|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", plain, re.IGNORECASE):
            plain = f"table {plain}".strip()  # Windows keeps those names for devices
        (folder := self._folder / secrets.token_hex(8)).mkdir()
        return folder / plain

    def copy_of(self, table: Path) -> str:
        return Path(shutil.copyfile(table, self.new_path(table.name))).parent.name

    def find(self, key: str) -> Path | str:
        if key in BUILT_IN:
            return key
        if re.fullmatch("[0-9a-f]{16}", key) and (found := list(self._folder.glob(f"{key}/*"))):
            return found[0]
        raise InputError("That table is no longer here. Choose it again.")


def _columns(table: Table, found: Exploration | None) -> list[dict[str, Any]]:
    summary = found.record.table if found else None
    columns = []
    for name, cells in zip(table.names, table.columns, strict=True):
        texts = [shortened(it, _SHOWN_CHARACTERS) for it in as_texts(cells.slice(0, _SHOWN_ROWS))]
        column: dict[str, Any] = {"name": name, "cells": texts}
        if summary:
            column |= {
                "kind": summary.inputs.get(name),
                "why": spell(summary.dropped.get(name, "")),
            }
        columns.append(column)
    return columns


def _summary(found: Exploration) -> dict[str, Any]:
    table = found.record.table
    classes, counts = list(table.classes), list(table.classes.values())
    positive = positive_of(None, classes, counts)
    return {
        "sentence": table_sentence(found.record),
        "target": table.target,
        "classes": list(table.classes.items()),
        "positive": classes[counts.index(min(counts)) if positive is None else positive],
        "group": table.validation.group,
        "time": table.validation.column if table.validation.kind == "time" else None,
        "findings": [{"message": it.message, "serious": it.serious} for it in found.findings],
    }


def reading_of(source: Path | str, options: Mapping[str, Any]) -> dict[str, Any]:
    """As far as it can be read. A `fault` says what stopped it, so that a control can mend that."""
    reading: dict[str, Any] = {"name": Path(source).name, "sheets": [], "columns": []}
    table = found = None
    try:
        reading["sheets"] = sheets_of(source)
        hints = {name: options.get(name) for name in ("sheet", "encoding", "header")}
        if not isinstance(hints["header"], int | None) or (hints["header"] or 0) < 0:
            raise InputError("The line of names must be a whole number: 0 for none.")
        table = read_table(source, **hints)
        found = tepal.explore(table, **options)
    except InputError as error:
        reading["fault"] = str(error)
    if table is not None:
        reading["columns"] = _columns(table, found)
    return reading | (_summary(found) if found else {})
