"""Dagster's own event log in one SQLite file, on a connection that is kept."""

from functools import cached_property

from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from sqlalchemy import create_engine


class EventLog(ConsolidatedSqliteEventLogStorage):
    """Dagster's default makes a database for each run and an engine for each event, which takes a third of the time."""

    @cached_property
    def _engine(self):
        return create_engine(f"sqlite:///{self.get_db_path()}")

    def index_connection(self):
        return self._engine.begin()

    def run_connection(self, run_id):
        return self._engine.begin()

    def dispose(self):
        self._engine.dispose()
        super().dispose()
