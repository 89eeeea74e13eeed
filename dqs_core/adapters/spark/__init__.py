"""The engine for scale."""

from dqs_core.adapters.spark.engine import SparkEngine

__all__ = ["SparkEngine"]
