"""Assertions, verdicts and the decisions made from them. Pure: no clock and no I/O."""
