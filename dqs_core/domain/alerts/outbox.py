"""Messages that wait to be delivered. None is ever given up."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dqs_core.domain.alerts.messages import Message

#: Longer than any sender waits for an answer, so that it runs out only on one that has died.
LEASE = timedelta(minutes=2)
_FIRST_DELAY, _LONGEST_DELAY = timedelta(seconds=15), timedelta(minutes=15)


@dataclass(frozen=True)
class Letter:
    """A message in a channel's queue. `problem` is why the last attempt failed."""

    number: int
    channel: str
    message: Message
    due_at: datetime
    attempts: int = 0
    leased_until: datetime | None = None
    problem: str | None = None

    def is_leased(self, now: datetime) -> bool:
        return self.leased_until is not None and now < self.leased_until

    def leased(self, now: datetime) -> "Letter":
        return replace(self, attempts=self.attempts + 1, leased_until=now + LEASE)

    def failed(self, problem: str, now: datetime, *, in_flight: bool) -> "Letter":
        """An attempt that is still `in_flight` keeps its lease, since it may yet arrive."""
        delay = min(_FIRST_DELAY * 2 ** min(self.attempts - 1, 16), _LONGEST_DELAY)
        return replace(self, due_at=now + delay, problem=problem, leased_until=self.leased_until if in_flight else None)
