"""The embedded engine."""

from dqs_core.adapters.duckdb.engine import DuckDBEngine

__all__ = ["DuckDBEngine"]
