"""The verdict store, on SQLite or PostgreSQL."""

from dqs_core.adapters.store.database import SqlStore

__all__ = ["SqlStore"]
