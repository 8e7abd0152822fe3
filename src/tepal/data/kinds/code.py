"""Codes: columns of digits that name something and measure nothing. They are categories."""

import re
from dataclasses import replace

import numpy as np

from tepal.arrays import Floats
from tepal.data.kinds import category
from tepal.data.kinds.typed import RawColumn, TypedColumn, is_whole
from tepal.findings import Finding
from tepal.io.cells import as_texts
from tepal.io.words import name_words
from tepal.mentions import option
from tepal.wording import quoted

_CODE_WORDS = {"zip", "zipcode", "postcode", "postalcode", "plz", "pincode", "fips", "icd", "code"}
_PHONE_WORDS = {"phone", "telephone", "tel", "mobile", "fax", "telefon", "msisdn"}
_PADDED = re.compile(r"0\d+")
_WHOLE = re.compile(r"\d+(\.0)?")
_PHONE = re.compile(r"\+?(?:[ ()-]*\d){7,15}(\.0)?")
_INTERNATIONAL = re.compile(r"\+\d[\d ]{8,17}")
_SAMPLED_ROWS = 5_000


def _are_scattered(values: Floats) -> bool:
    """Five digits each, few and often repeated, and with none of the habits of an amount."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if not 10 <= len(levels) <= counts.sum() / 5 or levels[0] < 1e4 or levels[-1] >= 1e5:
        return False
    is_round = np.bincount((levels % 5).astype(int)).max() > 0.6 * len(levels)
    return not is_round and bool((levels >= 5e4).mean() > 0.3) and len(set(levels // 1e4)) >= 5


def _evidence(raw: RawColumn) -> str | None:
    if raw.plain is not None and not is_whole(raw.plain[:100]):
        return None
    texts = raw.texts if raw.is_text else as_texts(raw.cells.slice(0, 50))
    few = raw.few_texts if raw.is_text else [text for text in texts if text]
    words = name_words(raw.name)
    if not few:
        return None
    is_named = bool(_PHONE_WORDS.intersection(words[-2:]))
    if all((_PHONE if is_named else _INTERNATIONAL).fullmatch(it) for it in few):
        return "like telephone numbers"
    if not all(_WHOLE.fullmatch(it.strip()) for it in few):
        return None
    if any(_PADDED.fullmatch(it.strip()) for it in texts):
        return "with leading zeros"
    if _CODE_WORDS.intersection(words[-1:]) and "of" not in words:
        return "under a code's name"
    are_scattered = (
        len(few[0]) == 5 and raw.plain is not None and _are_scattered(raw.plain[:_SAMPLED_ROWS])
    )
    return "that recur like postcodes" if are_scattered else None


def infer(raw: RawColumn) -> TypedColumn | None:
    if not (evidence := _evidence(raw)):
        return None
    typed = category.infer(raw)
    message = (
        f"{quoted(raw.name)} has digits {evidence}, and was read as categories. If it is a "
        f"measurement, use {option('type', 'COLUMN=number')}."
    )
    return replace(typed, findings=(Finding("codes", message), *typed.findings))
