"""Binds assertions to a schema and compiles them to measures. Pure, and the same for every engine."""
