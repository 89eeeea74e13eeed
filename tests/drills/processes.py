"""Starts real processes cheaply, and stops them at a chosen point of their work."""

import multiprocessing
import os
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

from tests.drills import child

PATIENCE_SECONDS = 300
NOWHERE = ("", 0)


@cache
def _context():
    """Not a fork of pytest itself: the threads of DuckDB and deltalake do not survive one."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([child.__name__, "tests.drills.story"])
    with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2]), OPENBLAS_NUM_THREADS="1"):
        forkserver.ensure_running()
    return context


class Process:
    """A point is a phase and its count, such as `("judge/scan", 3)`. Phases are followed only with a `stop_at`."""

    def __init__(self, work, *arguments, stop_at=None):
        self._pipe, theirs = _context().Pipe()
        self._process = _context().Process(
            target=child.main, args=(theirs, dict(os.environ), Path.cwd(), stop_at, work, arguments), daemon=True
        )
        self._process.start()
        theirs.close()
        self._open, self._answer = {}, None
        #: How long it spent at each point.
        self.seconds = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def stopped(self):
        """Waits for the point to stop at. False if the work ends without passing it."""
        return self._listen() == "stopped"

    def resume(self, first=None):
        """It calls `first` before it goes on."""
        self._pipe.send(first)

    def result(self):
        assert self._answer or self._listen() == "done", "the process died"
        return self._answer[0]

    def kill(self):
        """Sends SIGKILL, and returns the phase that it landed in, or None if the work was done."""
        self._process.kill()
        self._process.join()
        return None if self._listen() == "done" else next(reversed(self._open), ("between", 0))[0]

    def _listen(self):
        while True:
            assert self._pipe.poll(PATIENCE_SECONDS), "the process hangs"
            try:
                match self._pipe.recv():
                    case "enter", point, at:
                        self._open[point] = at
                    case "leave", point, at:
                        self.seconds[point] = at - self._open.pop(point)
                    case "raised", trace:
                        raise AssertionError(trace)
                    case word, *answer:
                        self._answer = answer
                        return word
            except (EOFError, ConnectionResetError):
                return "died"


def run(work, *arguments):
    with Process(work, *arguments) as process:
        return process.result()


def dqs(line):
    """A command with `--json`, in a process of its own."""
    return run(child.dqs, line)
