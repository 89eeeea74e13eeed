"""Writes values as a person would in a definition file, where every scalar is read as text."""

import json
import re
from collections.abc import Mapping

_PLAIN = re.compile(r"(?:[\w./]|-(?=[0-9]))[\w./%+-]*(?: [\w./%+-]+)*")
_VARIABLE = re.compile(r"\$\{[A-Za-z_][A-Za-z0-9_]*(:-[^}]*)?\}")


def flow(value: object) -> str:
    """On one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    text = _VARIABLE.sub(r"$\g<0>", str(value))
    if _PLAIN.fullmatch(text) and text.lower() != "null" and text.isprintable():
        return text
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else _escaped(text)


def _escaped(text: str) -> str:
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text) + '"'
