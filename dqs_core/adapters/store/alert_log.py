"""Keeps incidents and the outbox."""

from datetime import datetime

from sqlalchemy import Connection


class SqlAlertLog:
    def __init__(self, connection: Connection, now: datetime) -> None:
        self._execute, self._now = connection.execute, now
