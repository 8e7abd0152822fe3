"""How words are spelled: invisible differences, and the marks for a gap."""

import re
import unicodedata
from collections.abc import Sequence

ALWAYS_GAPS = frozenset(
    {"", "?", "??", "nan", "-nan", "nat", "<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!"}
    | {"#ref!", "#name?", "#num!", "#null!", "#nv"}
)
EVERYDAY_WORDS = frozenset({"none", "nil", "unknown", "missing"})
MAYBE_GAPS = EVERYDAY_WORDS | frozenset(
    {"na", "n/a", "n.a.", "n.a", "n.d.", "nd", "null", "(null)", "(blank)", "undefined"}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "*"}
)
TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\x1a"))
WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0+)?")


def clean(text: str) -> str:
    """Without the differences that a reader cannot see."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """What the spellings of one word share, whatever their case and spacing."""
    if whole := WHOLE.fullmatch(text):
        return whole[1]
    key = unicodedata.normalize("NFKC", text).casefold().replace(" ", "").replace("−", "-")
    return key.removesuffix(".") if len(key) > 2 else key


def name_words(name: str) -> list[str]:
    """`PatientID` gives `patient` and `id`."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def can_mean_gap(text: str) -> bool:
    key = text.strip().lower()
    return key in ALWAYS_GAPS or key in MAYBE_GAPS


def is_marked(text: str, missing: Sequence[str]) -> bool:
    """Whether a clean text is empty or one of the user's own marks for a gap."""
    return not text or any(fold(text) == fold(mark) for mark in missing)


def is_gap(text: str, missing: Sequence[str] | None) -> bool:
    """Whether a cell that is no number, date or known level stands for a gap."""
    return can_mean_gap(text) or is_marked(clean(text), missing or ())
