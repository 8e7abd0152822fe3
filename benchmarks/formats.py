"""Whole-process time and memory to read and audit each format, and to predict from it.

Run: python benchmarks/formats.py [ROWS]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from harness import TEPAL, Measured, measure, print_table

LOAD = "import sys, tepal.data.load as it; it.load_dataset(sys.argv[1], target='kind')"
Saver = Callable[[pd.DataFrame, Path], object]


def made_up(rows: int, columns: int) -> pd.DataFrame:
    """Numbers of four decimals, with every tenth input a category and some gaps in the first."""
    random = np.random.default_rng(0)
    kinds = random.integers(0, 3, rows)
    cells = {
        f"x{at}": (random.normal(kinds / 4, 1).round(4) if (at + 1) % 10 else
                   random.choice(["red", "green", "blue", "grey"], rows))
        for at in range(columns)
    }  # fmt: skip
    cells["x0"][random.random(rows) < 0.05] = np.nan
    return pd.DataFrame(cells | {"kind": np.array(["oak", "pine", "elm"])[kinds]})


def save_arff(frame: pd.DataFrame, path: Path) -> None:
    lines = [
        f"@attribute {name} "
        + ("numeric" if cells.dtype == float else "{" + ",".join(cells.unique()) + "}")
        for name, cells in frame.items()
    ]
    path.write_text("\n".join(["@relation made_up", *lines, "@data", ""]))
    frame.to_csv(path, mode="a", header=False, index=False, na_rep="?")


def as_csv(**options: object) -> Saver:
    return lambda frame, path: frame.to_csv(path, index=False, **options)


# Title, file name, how to save it, and the share of the rows: slow formats get a tenth.
FORMATS: list[tuple[str, str, Saver, float]] = [
    ("CSV", "plain.csv", as_csv(), 1),
    ("CSV", "tenth.csv", as_csv(), 0.1),
    ("CSV, decimal commas", "comma.csv", as_csv(sep=";", decimal=","), 1),
    ("CSV, gzip", "packed.csv.gz", as_csv(compression={"method": "gzip", "compresslevel": 1}), 1),
    ("Parquet", "table.parquet", lambda frame, path: frame.to_parquet(path), 1),
    ("xlsx", "book.xlsx", lambda frame, path: frame.to_excel(path, index=False), 0.1),
    ("ARFF", "weka.arff", save_arff, 0.1),
]


def shown(measured: Measured) -> str:
    if measured.status != 0:
        return "failed"
    return f"{measured.seconds:.2f} s, {measured.peak_mb:,.0f} MB"


def main(rows: int) -> None:
    frame = made_up(rows, 20)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, model, out = folder / "small.csv", folder / "run", folder / "out.csv"
        frame.head(2_000).to_csv(small, index=False)
        measure([TEPAL, "compare", small, "--target", "kind", "--models", "lda", "--out", model])
        results: list[list[object]] = []
        for title, file_name, save, share in FORMATS:
            part, path = frame.head(int(rows * share)), folder / file_name
            save(part, path)
            read = measure([sys.executable, "-c", LOAD, path])
            predicted = measure([TEPAL, "predict", model, path, "--output", out])
            results.append([title, f"{len(part):,} × 20", shown(read), shown(predicted)])
        for columns in (500, 5_000):
            made_up(500, columns).to_csv(small, index=False)
            read = measure([sys.executable, "-c", LOAD, small])
            results.append(["CSV", f"500 × {columns:,}", shown(read), ""])
        frame.head(1).to_csv(small, index=False)
        results.append(["CSV", "1 × 20", "", shown(measure([TEPAL, "predict", model, small]))])
    print_table(["Format", "Rows × inputs", "Read and audit", "`tepal predict`"], results)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
