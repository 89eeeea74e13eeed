"""Empties the outbox: each channel in order, all channels at once, and never inside a transaction."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic

from dqs_core.domain.alerts.outbox import Letter
from dqs_core.domain.alerts.routing import Routing
from dqs_core.service.alerts.secrecy import Secrecy, classified_in_files
from dqs_core.service.alerts.sweeping import LOCK_SECONDS
from dqs_core.service.workspace import Workspace


@dataclass(frozen=True)
class Attempt:
    """It was delivered unless there is a `problem`."""

    channel: str
    title: str
    problem: str | None = None


@dataclass(frozen=True)
class Patience:
    """No attempt starts after `start_seconds`, and none is waited for beyond `answer_seconds`."""

    start_seconds: float
    answer_seconds: float


def deliver(workspace: Workspace, routing: Routing, patience: Patience, *, at_once: bool = False) -> list[Attempt]:
    """A channel is left at its first failure. `at_once` does not wait for a failed message to fall due."""
    return _Round(workspace, routing, patience, at_once).run()


class _Round:
    """Only the calling thread uses the store. The others are daemons, so a channel that hangs holds up no exit."""

    def __init__(self, workspace: Workspace, routing: Routing, patience: Patience, at_once: bool) -> None:
        self._workspace, self._channels, self._patience, self._at_once = workspace, routing.channels, patience, at_once
        self._answers: SimpleQueue[tuple[str, str | None]] = SimpleQueue()
        self._in_flight: dict[str, tuple[Letter, float]] = {}
        self._attempts: list[Attempt] = []

    def run(self) -> list[Attempt]:
        last_start = monotonic() + self._patience.start_seconds
        self._start(self._usable())
        while self._in_flight:
            channel, (_, deadline) = min(self._in_flight.items(), key=lambda item: item[1][1])
            problem: str | None = f"it gave no answer in {self._patience.answer_seconds:g}s"
            answered = False
            with suppress(Empty):
                (channel, problem), answered = self._answers.get(timeout=max(deadline - monotonic(), 0)), True
            if channel in self._in_flight:
                self._settle(self._in_flight.pop(channel)[0], problem, in_flight=not answered)
                if problem is None and monotonic() < last_start:
                    self._start([channel])
        return self._attempts

    def _usable(self) -> list[str]:
        """A process that lacks a secret leaves the letter as it is, for one that has it."""
        with self._workspace.store.reading() as ledger:
            heads = [each for each in ledger.alerts.heads() if each.channel in self._channels]
        usable = []
        for letter in filter(self._is_ready, heads):
            if obstacle := self._workspace.courier().obstacle(self._channels[letter.channel]):
                self._attempts.append(Attempt(letter.channel, letter.message.title, obstacle))
            else:
                usable.append(letter.channel)
        return usable

    def _is_ready(self, letter: Letter) -> bool:
        now = self._workspace.now()
        return not letter.is_leased(now) and (self._at_once or not letter.attempts or letter.due_at <= now)

    def _start(self, channels: Collection[str]) -> None:
        for letter in self._lease(channels) if channels else ():
            self._in_flight[letter.channel] = letter, monotonic() + self._patience.answer_seconds
            Thread(target=self._send, args=[letter], name=f"dqs-alert-{letter.channel}", daemon=True).start()

    def _lease(self, channels: Collection[str]) -> list[Letter]:
        """A dataset may have been classified while its message waited."""
        in_files, leased = classified_in_files(self._workspace), []
        with self._workspace.store.writing(LOCK_SECONDS) as ledger:
            secrecy = Secrecy(ledger, in_files)
            for letter in ledger.alerts.heads():
                if letter.channel in channels and self._is_ready(letter):
                    if secrecy.covers(letter.message.dataset):
                        letter = replace(letter, message=letter.message.concealed())
                    leased.append(letter.leased(ledger.now))
                    ledger.alerts.put_letter(leased[-1])
        return leased

    def _send(self, letter: Letter) -> None:
        channel, seconds = self._channels[letter.channel], self._patience.answer_seconds / 2
        self._answers.put((letter.channel, self._workspace.courier().send(channel, letter.message, seconds)))

    def _settle(self, letter: Letter, problem: str | None, *, in_flight: bool) -> None:
        with self._workspace.store.writing(LOCK_SECONDS) as ledger:
            if problem is None:
                ledger.alerts.remove(letter)
            else:
                ledger.alerts.put_letter(letter.failed(problem, ledger.now, in_flight=in_flight))
        self._attempts.append(Attempt(letter.channel, letter.message.title, problem))
