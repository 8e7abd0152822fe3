"""How a text becomes terms. Saved models and docs/export.md depend on every detail of this."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from tepal.arrays import Ints
from tepal.data.bags import Ragged

# Beyond these letters lie the scripts without spaces, where each character is a token.
TOKEN = re.compile(r"[0-9]+|[a-z\u00c0-\u1fff]+|\S")
GRAM = "#"  # starts a term that is a run of characters
GRAM_SIZES = (2, 3, 4, 5)
LONGEST_WORD = 30  # characters that give runs


def tokens_of(text: str) -> list[str]:
    return TOKEN.findall(unicodedata.normalize("NFKC", text).lower())


def is_gram(term: str) -> bool:
    return term.startswith(GRAM) and len(term) > 1 and term[1] != " "


def terms_of(unit: str) -> list[str]:
    """The unit itself and, for a token of several characters, its different runs."""
    if len(unit) == 1 or " " in unit:
        return [unit]
    word = f"<{unit[:LONGEST_WORD]}>"
    runs = (word[at : at + size] for size in GRAM_SIZES for at in range(len(word) - size + 1))
    return [unit, *(GRAM + run for run in dict.fromkeys(runs))]


def units_of(texts: Sequence[str], rows: Ints, fewest_rows: int) -> tuple[Ragged, list[str]]:
    """Each text's different tokens and pairs of neighbours, and their names.

    `rows` is how often each text occurs. Pairs in fewer than `fewest_rows` are left out.
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    running = Ragged.of([numbers[token] for token in tokens_of(text)] for text in texts)
    names, tokens = list(numbers), running.items.astype(np.int64)
    owners, width = np.repeat(np.arange(len(texts)), running.sizes), max(len(names), 1)
    is_pair = owners[1:] == owners[:-1]
    pairs, codes = np.unique((tokens[:-1] * width + tokens[1:])[is_pair], return_inverse=True)
    total = width + len(pairs)
    keys = np.sort(
        np.concatenate([owners * total + tokens, owners[1:][is_pair] * total + width + codes])
    )
    owners, units = np.divmod(keys[np.diff(keys, prepend=-1) > 0], total)
    kept = np.bincount(units, rows[owners], total) >= fewest_rows
    kept[: len(names)] = True  # a rare word still has common runs of characters
    first, second = (part.tolist() for part in np.divmod(pairs[kept[width:]], width))
    pair_names = [f"{names[one]} {names[other]}" for one, other in zip(first, second, strict=True)]
    every = Ragged(np.bincount(owners, minlength=len(texts)), units)
    return every.renumbered(np.where(kept, np.cumsum(kept) - 1, -1)), names + pair_names
