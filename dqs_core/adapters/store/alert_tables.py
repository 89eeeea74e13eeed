"""The store's tables for alerts."""

from sqlalchemy import Table

RECORDS: tuple[Table, ...] = ()
