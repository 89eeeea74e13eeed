"""What alerting needs from the outside world."""

from typing import Protocol


class AlertLog(Protocol):
    """Incidents and the outbox."""
