"""Alerts, in the Python interface."""

from collections.abc import Callable

from dqs_core.service.workspace import Workspace


class Alerts:
    def __init__(self, workspace: Callable[[], Workspace]) -> None:
        self._workspace = workspace
