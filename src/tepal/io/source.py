"""Open a path, standard input or an upload as plain bytes, unpacking it if need be."""

import bz2
import gzip
import hashlib
import io
import lzma
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

from tepal.errors import InputError
from tepal.io import limits
from tepal.paths import expanded
from tepal.wording import named

BUILT_IN = ("iris", "iris-uci")
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")


@dataclass(frozen=True)
class Upload:
    """A file's bytes, with the name that it came under."""

    content: bytes
    file_name: str


@dataclass(frozen=True)
class Source:
    file: IO[bytes]  # unpacked, and at its start
    file_name: str
    sha256: str

    @property
    def name(self) -> str:
        return PurePath(self.file_name).stem or "table"


@contextmanager
def open_source(source: Path | str | Upload, *, hashed: bool) -> Iterator[Source]:
    with ExitStack() as stack:
        file, file_name = _open(source, stack)
        digest = hashlib.sha256()
        while hashed and (block := file.read(2**20)):
            digest.update(block)
        try:
            file, file_name = _unpacked(file, file_name, stack)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{file_name} cannot be unpacked ({error}). Copy or download it again."
            ) from error
        file.seek(0)
        yield Source(file, file_name, digest.hexdigest() if hashed else "")


def _open(source: Path | str | Upload, stack: ExitStack) -> tuple[IO[bytes], str]:
    if isinstance(source, Upload):
        return io.BytesIO(source.content), PurePath(source.file_name.replace("\\", "/")).name
    if str(source) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing was piped in. Pipe in a table, or give a file's name.")
        return _rewindable(sys.stdin.buffer, stack), "stdin"
    path = expanded(source)
    try:
        if str(source) in BUILT_IN and not path.is_file():
            path = Path(__file__).with_name("builtin") / f"{source}.csv"
        file = stack.enter_context(path.open("rb"))
    except FileNotFoundError:
        raise InputError(f"There is no file at {source}. Check its name and folder.") from None
    except OSError as error:
        if path.is_dir():
            raise InputError(f"{source} is a folder. Give the file that holds the table.") from None
        raise InputError(
            f"{source} cannot be opened: {error.strerror}. Check its name and permissions."
        ) from error
    name = path.name.encode(errors="surrogateescape").decode(errors="replace")
    return file if file.seekable() else _rewindable(file, stack), name


def _rewindable(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _unpacked(file: IO[bytes], name: str, stack: ExitStack) -> tuple[IO[bytes], str]:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(10)
    file.seek(0)
    inner_name = PurePath(name).stem if name.lower().endswith(_PACKED_SUFFIXES) else name
    stream: io.BufferedIOBase | IO[bytes]
    if start.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=file, mode="rb")
    elif start.startswith(b"BZh") and start.endswith(b"1AY&SY"):
        stream = bz2.BZ2File(file)
    elif start.startswith(b"\xfd7zXZ"):
        stream = lzma.LZMAFile(file)  # noqa: SIM115
    elif start.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        limits.check_unpacked(name, size, sum(part.file_size for part in archive.infolist()))
        if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            return file, name  # a spreadsheet
        member = _only_member(archive, name)
        stream, inner_name = archive.open(member), PurePath(member.filename).name
    else:
        return file, name
    plain = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with stream:
        while block := stream.read(2**22):
            plain.write(block)
            limits.check_unpacked(name, size, plain.tell())
    plain.seek(0)
    if plain.read(4) == b"PK\x03\x04":  # a spreadsheet, which is itself packed
        parts = zipfile.ZipFile(plain).infolist()
        limits.check_unpacked(name, size, sum(part.file_size for part in parts))
    return plain, inner_name


def _only_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    members = [
        part
        for part in archive.infolist()
        if not part.is_dir() and not PurePath(part.filename).name.startswith(".")
    ]
    if len(members) != 1 or members[0].flag_bits & 1:
        raise InputError(
            f"{name} holds {named(part.filename for part in members) or 'nothing'}, and tepal "
            "opens only a zip of one table with no password. Unpack it and give the table's file."
        )
    return members[0]
