"""Samples of failing rows, and how a dataset's classification masks them."""

from dataclasses import dataclass
from typing import Literal, get_args

MAX_CELL_LENGTH = 200
Exposure = Literal["clear", "masked", "withheld"]


@dataclass(frozen=True)
class Sample:
    """A few failing rows as text. The assertion's own columns come first, and None is NULL."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]
    masked: bool = False

    def exposed_as(self, exposure: Exposure) -> "Sample | None":
        """Applies today's classification, which may be stricter than the one it was taken under."""
        if exposure == "withheld":
            return None
        rows = tuple(tuple(conceal(cell, exposure) for cell in row) for row in self.rows)
        return Sample(self.columns, rows, self.masked or exposure == "masked")


def exposure_of(classification: str | None) -> Exposure:
    """A label that DQS does not know is taken to be sensitive."""
    label = (classification or "public").lower()
    return "clear" if label in ("public", "internal") else "withheld" if label == "restricted" else "masked"


def strictest(*exposures: Exposure) -> Exposure:
    return max(exposures, key=get_args(Exposure).index)


def conceal(cell: str | None, exposure: Exposure) -> str | None:
    """Masking keeps only the shape of a value, which is often the fault: `Xxx-99` for `Abc-12`."""
    if cell is None:
        return None
    if len(cell) > MAX_CELL_LENGTH:
        cell = cell[: MAX_CELL_LENGTH - 3] + "..."
    return cell if exposure == "clear" else "".join(map(_shape, cell))


def _shape(character: str) -> str:
    if character.isascii() and not character.isalnum():
        return character
    return "9" if character.isdigit() else "X" if character.isupper() else "x"
