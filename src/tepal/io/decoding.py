"""From bytes to text."""

import codecs
import io
import re
from typing import IO

import chardet

from tepal.errors import InputError
from tepal.findings import Finding
from tepal.mentions import option

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "gb18030", "cp932"),
)
_PRIORS = {"cp1252": 3}  # a few Western accents fit several of the others as well
_FOREIGN_WORD = re.compile(rb"(?<![@-{}-\xff])[@-{}~]*[\x80-\xff][@-{}-\xff]*")


def _telling_bytes(file: IO[bytes]) -> bytes:
    """Digits and separators, which are most of a table, would drown out its letters."""
    blocks = iter(lambda: file.read(2**20) + file.readline(), b"")
    block = next((it for it in blocks if b"\0" in it or not it.isascii()), b"")
    file.seek(0)
    is_wide = b"\0" in block
    return block[: 2**16] if is_wide else b" ".join(dict.fromkeys(_FOREIGN_WORD.findall(block)))


def encoding_of(file: IO[bytes], asked: str | None) -> str:
    if asked:
        try:
            "".encode(asked)
        except LookupError, ValueError:
            raise InputError(
                f"Unknown encoding '{asked}'. Give {option('encoding')} a name such as utf-8, "
                "utf-16, cp1252 or shift_jis."
            ) from None
        return codecs.lookup(asked).name
    if not (telling := _telling_bytes(file)):
        return "utf-8"
    guesses = chardet.detect_all(
        telling,
        ignore_threshold=True,
        max_bytes=len(telling),
        include_encodings=_ENCODINGS,
        prefer_superset=False,
    )
    found = {
        codecs.lookup(it["encoding"]).name: it["confidence"] for it in guesses if it["encoding"]
    }
    if not found:
        raise InputError(
            "The file is not a table that tepal reads. Save it as CSV, xlsx or Parquet; if it is "
            f"text in a rare encoding, name that with {option('encoding')}."
        )
    best = max(found, key=lambda name: found[name] * _PRIORS.get(name, 1))
    return "utf-8" if best == "ascii" else best


def encoding_findings(encoding: str) -> tuple[Finding, ...]:
    if encoding.startswith("utf-8"):
        return ()
    message = f"The text was read as {encoding}. If letters look wrong, set {option('encoding')}."
    return (Finding("encoding", message),)


def undecodable(name: str, encoding: str, error: UnicodeError) -> InputError:
    return InputError(
        f"{name} is not valid {encoding} text ({getattr(error, 'reason', error)}). Save it as "
        f"UTF-8, or name its encoding with {option('encoding')}."
    )


def decoded(file: IO[bytes], name: str, asked: str | None) -> tuple[str, tuple[Finding, ...]]:
    """A whole file as text."""
    encoding = encoding_of(file, asked)
    try:
        with io.TextIOWrapper(file, encoding) as opened:
            text = opened.read()
    except UnicodeError as error:
        raise undecodable(name, encoding, error) from error
    return text.lstrip("\ufeff"), encoding_findings(encoding)
