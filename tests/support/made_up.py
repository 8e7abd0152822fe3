"""Small invented tables, and ways to save them."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

from tepal.data.dataset import Dataset

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
PUBLISHED = SHARED / "data" / "as-published"
EXPECTED = (
    list(csv.DictReader((PUBLISHED / "expected.csv").read_text().splitlines()))
    if SHARED.is_dir()
    else []
)
WOODS = ("oak", "pine", "elm")


def planks(rows: int = 60, seed: int = 0) -> dict[str, list]:
    """Two measurements that overlap between the classes, a category, and the class."""
    random = np.random.default_rng(seed)
    kinds = np.arange(rows) % 3
    return {
        "length": (20 + 3 * kinds + random.normal(0, 3, rows)).round(2).tolist(),
        "mass": (1500 + 200 * kinds + random.normal(0, 400, rows)).round(1).tolist(),
        "finish": random.choice(["matt", "satin", "gloss"], rows).tolist(),
        "wood": [WOODS[kind] for kind in kinds],
    }


def as_text(columns: dict[str, list], separator: str = ",", header: bool = True, **style) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | style)
    writer.writerows([list(columns)] * header + list(zip(*columns.values(), strict=True)))
    return text.getvalue()


def save(folder: Path, content: dict[str, list] | str | bytes, name: str = "planks.csv") -> Path:
    content = as_text(content) if isinstance(content, dict) else content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def said(dataset: Dataset, kind: str) -> str:
    return " ".join(
        finding.spelled().message for finding in dataset.findings if finding.kind == kind
    )


def inputs(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.schema.columns]


def assert_same(found: Dataset, clean: Dataset, names: bool = True) -> None:
    np.testing.assert_array_equal(found.values, clean.values)
    np.testing.assert_array_equal(found.labels, clean.labels)
    assert found.schema.classes == clean.schema.classes
    assert not names or inputs(found) == inputs(clean)
