"""Pages, and the parts that many requests have."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

T = TypeVar("T")
LARGEST = 2**53 - 1

Number = Annotated[int, Field(ge=0, le=LARGEST)]
Limit = Annotated[int, Query(ge=1, le=1_000, description="The most items in a page.")]
Cursor = Annotated[str | None, Query(pattern="^[0-9]{1,15}$", description="The `next_cursor` of the page before.")]


@dataclass(frozen=True)
class Page(Generic[T]):
    """`next_cursor` is null on the last page."""

    items: Sequence[T]
    next_cursor: str | None


def page_of(items: Sequence[T], cursor: str | None, limit: int) -> Page[T]:
    start = int(cursor or 0)
    return Page(items[start : start + limit], next_cursor(start + limit, len(items)))


def next_cursor(end: int, total: int) -> str | None:
    return str(end) if end < total else None


class Body(BaseModel):
    """A misspelt field is refused, since leaving it out might do more than was meant."""

    model_config = ConfigDict(extra="forbid")


class Named(Body):
    by: str | None = Field(None, max_length=120, description="Who is acting. With a token, that one's name counts.")


class Signed(Named):
    reason: str = Field(min_length=1, max_length=2_000)
