"""What CSV and JSON files share: their encoding, their errors, and the examples that are kept of each column."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from dqs_core.adapters.files.content import unreadable
from dqs_core.domain.errors import UnreadableError

BATCH_CELLS = 1_000_000
_CHUNK = 2**20
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16",
}  # fmt: skip
_OTHER_FORMATS = {b"PK\3\4": "a workbook or an archive", b"\xd0\xcf\x11\xe0": "a workbook", b"PAR1": "a Parquet file"}
# Other alphabets, read as Windows-1252, give long runs of accents, or symbols inside words.
_NOT_WESTERN = re.compile(
    rb"[\xc0-\xff]{4}|[\x81\x8d\x8f\x90\x9d]|[A-Za-z][\x9f\xa3\xa5\xaf\xb1\xb3\xb6\xb9\xbc\xbe\xbf][a-z]|[\x82-\x9f]{4}"
)
_UTF8_CHARACTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")
_MOST_EXAMPLES = 256
_LONGEST_EXAMPLE = 64


class MalformedError(Exception):
    """What is wrong with a text file, and the remedy. The file's name goes before it."""


@dataclass(frozen=True)
class Parsed:
    """`notes` may be asked for once the batches are used up."""

    schema: Any
    batches: Iterable[Any]
    notes: Callable[[], dict[str, Any]]


class Examples:
    """Cells from evenly spaced places in a column of any length."""

    def __init__(self) -> None:
        self.cells: list[str] = []
        self._stride, self._seen = 1, 0

    def add(self, cells: list[str]) -> None:
        self.cells += (cell[:_LONGEST_EXAMPLE] for cell in cells[-self._seen % self._stride :: self._stride])
        self._seen += len(cells)
        while len(self.cells) > _MOST_EXAMPLES:
            # An odd step, so that a column that alternates shows both of its kinds.
            self.cells, self._stride = self.cells[::3], self._stride * 3

    def notes(self, *, values: bool) -> dict[str, Any]:
        return {"examples": list(dict.fromkeys(self.cells)), "values": values}


@contextmanager
def reading_text(path: Path) -> Iterator[None]:
    try:
        yield
    except MalformedError as error:
        raise UnreadableError(f"{path.name} {error}") from None
    except UnicodeError as error:
        raise UnreadableError(
            f"{path.name} is not in the expected encoding ({error}); set `encoding` under `parsing`"
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UnreadableError(f"{path.name} is truncated or corrupt; restore it") from None
    except OSError as error:
        raise unreadable(path, error) from None


def _open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    return cast("IO[bytes]", gzip.open(path)) if compressed else path.open("rb")


def open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(_open_bytes(path), encoding, newline="")


def encoding_of(path: Path, given: str | None) -> str:
    with _open_bytes(path) as file:
        start = file.read(4096)
    if kind := next((kind for mark, kind in _OTHER_FORMATS.items() if start.startswith(mark)), None):
        raise MalformedError(f"is {kind}, not text; save it as CSV, or correct `format`")
    if named := next((name for mark, name in _MARKS.items() if start.startswith(mark)), given):
        return named
    for name, zeros in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if zeros.count(0) > len(zeros) / 2:
            return name
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in _chunks(path):
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        _require_western(path)
        return "cp1252"
    return "utf-8"


def _chunks(path: Path) -> Iterator[bytes]:
    with _open_bytes(path) as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _require_western(path: Path) -> None:
    lines = 1
    for chunk in _chunks(path):
        if found := _NOT_WESTERN.search(chunk) or _UTF8_CHARACTER.search(chunk):
            line = lines + chunk.count(b"\n", 0, found.start())
            raise MalformedError(
                f"is not all UTF-8, and line {line} is not Windows-1252 either; save it as UTF-8, or set `encoding` "
                "under `parsing`, such as cp1250, cp1251 or shift_jis"
            )
        lines += chunk.count(b"\n")
