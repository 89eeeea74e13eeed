"""Answers the needs of several versions, measuring each file once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial

from dqs_core.domain.errors import EvaluationError, TimeLimitError, UnreadableError
from dqs_core.domain.snapshot import DataFile, Table
from dqs_core.planning.measures import (
    Clashing,
    Measure,
    Need,
    Overlaps,
    Partial,
    Queried,
    Query,
    Repeats,
    States,
    merge_into,
)
from dqs_core.service.ports import Cache, Session

# States are cached after each slice, so an interrupted scan loses little.
_SLICE_BYTES = 256 * 2**20
_SLICE_FILES = 1000
_LOOKUP_SLICES = 16  # each slice reads the parent again, so these are larger
_STEPS_AT_ONCE = 2  # one scans while the other's states are unpacked and cached

Demand = tuple[Table, Mapping[str, Need]]
_Step = tuple[int, Callable[[], None]]


def measure_one(session: Session, cache: Cache, table: Table, needs: Iterable[Need]) -> States:
    return next(Measurer(session, cache, [(table, {need.key: need for need in needs})]).run(lambda *_: None))


class Measurer:
    """For versions that share a schema. Raises UnreadableError if a data file is damaged."""

    def __init__(self, session: Session, cache: Cache, demands: Sequence[Demand]) -> None:
        self._session, self._cache, self._demands = session, cache, demands
        self._needs = {key: need for _, needs in demands for key, need in needs.items()}
        self._parts: dict[DataFile, dict[str, Partial | EvaluationError]] = defaultdict(dict)
        self._unmerged: dict[tuple[int, str], Clashing | Queried | EvaluationError] = {}
        self.scanned: set[DataFile] = set()

    def run(self, report: Callable[[int, int], None]) -> Iterator[States]:
        """Each version's states, in order. They are merged in place, so use each before taking the next."""
        # Longest first, so that short steps fill the gaps and no core idles at the end.
        steps = sorted([*self._scans(), *self._own_plans()], key=lambda step: -step[0])
        done, total = 0, sum(size for size, _ in steps)
        with ThreadPoolExecutor(_STEPS_AT_ONCE) as pool:
            sizes = {pool.submit(step): size for size, step in steps}
            try:
                for finished in as_completed(sizes):
                    finished.result()
                    report(done := done + sizes[finished], total)
            except BaseException as error:
                if not isinstance(error, UnreadableError):
                    self._session.cancel()
                pool.shutdown(cancel_futures=True)
                raise
        return self._merged()

    def _table(self, files: Iterable[DataFile]) -> Table:
        return replace(self._demands[0][0], files=tuple(files))

    def _scans(self) -> Iterator[_Step]:
        wanted_by: dict[frozenset[str], dict[DataFile, None]] = defaultdict(dict)
        for table, needs in self._demands:
            keys = frozenset(key for key, need in needs.items() if isinstance(need, Measure))
            wanted_by[keys] |= dict.fromkeys(table.files)
        wanted: dict[DataFile, set[str]] = defaultdict(set)
        for keys, files in wanted_by.items():
            for file in files:
                wanted[file] |= keys
        cached = self._cache.load([file.key for file in wanted])
        lacking = defaultdict(list)
        for file, keys_wanted in wanted.items():
            entry = cached.get(file.key, {})
            self._parts[file] = {k: {tuple(r[:-1]): r[-1] for r in entry[k]} for k in keys_wanted & entry.keys()}
            lacking[frozenset(keys_wanted - entry.keys())].append(file)
        fused: dict[tuple[str, ...], list[DataFile]] = defaultdict(list)
        for keys, group in lacking.items():
            by_scan = defaultdict(list)
            for key in sorted(keys):
                by_scan[self._measure(key).scan].append(key)
            for sharing in by_scan.values():
                fused[tuple(sharing)] += group
        for sharing_keys, group in fused.items():
            measures = [self._measure(key) for key in sharing_keys]
            for part in _slices(group, _LOOKUP_SLICES if measures[0].lookup else 1):
                yield sum(file.size for file in part) * len(measures), partial(self._scan, part, measures)

    def _measure(self, key: str) -> Measure:
        need = self._needs[key]
        assert isinstance(need, Measure)
        return need

    def _scan(self, files: Sequence[DataFile], measures: Sequence[Measure]) -> None:
        """A query that fails is halved until only the guilty measure is in error."""
        try:
            answers = self._session.measure(self._table(files), measures)
        except EvaluationError as error:
            if len(measures) > 1 and not isinstance(error, TimeLimitError):
                self._scan(files, measures[: len(measures) // 2])
                self._scan(files, measures[len(measures) // 2 :])
            else:
                for file in files:
                    self._parts[file] |= {measure.key: error for measure in measures}
            return
        entries = {}
        for file, parts in zip(files, answers, strict=True):
            named = {measure.key: part for measure, part in zip(measures, parts, strict=True)}
            self._parts[file] |= named
            entries[file.key] = {key: [[*group, value] for group, value in part.items()] for key, part in named.items()}
        self._cache.save(entries)
        self.scanned.update(files)

    def _own_plans(self) -> Iterator[_Step]:
        for key, need in self._needs.items():
            if isinstance(need, Measure):
                continue
            asking = {place: table for place, (table, needs) in enumerate(self._demands) if key in needs}
            if isinstance(need, Repeats):
                files = dict.fromkeys(file for table in asking.values() for file in table.files)
                yield sum(file.size for file in files) * 8, partial(self._find_repeats, need, asking, files)
            else:
                for version, table in asking.items():
                    yield sum(file.size for file in table.files) * 8, partial(self._ask, need, version, table)

    def _ask(self, need: Overlaps | Query, version: int, table: Table) -> None:
        answer: Clashing | Queried | EvaluationError
        try:
            answer = (
                self._session.query(table, need) if isinstance(need, Query) else self._session.overlaps(table, need)
            )
        except EvaluationError as error:
            answer = error
        self._unmerged[version, need.key] = answer

    def _find_repeats(self, need: Repeats, asking: Mapping[int, Table], files: Collection[DataFile]) -> None:
        places = {file: place for place, file in enumerate(files)}
        versions = [[places[file] for file in table.files] for table in asking.values()]
        answers: Sequence[Clashing | EvaluationError]
        try:
            answers = self._session.repeats(self._table(files), need, versions)
        except EvaluationError as error:
            answers = [error] * len(versions)
        for place, version in enumerate(asking):
            self._unmerged[version, need.key] = answers[place]

    def _merged(self) -> Iterator[States]:
        wholes: dict[str, Partial | EvaluationError] = {}
        merged: set[DataFile] = set()
        for place, (table, needs) in enumerate(self._demands):
            # After an append, only the new files have to be merged in.
            grows = merged.issubset(table.files)
            added = [file for file in table.files if file not in merged]
            wholes = {
                key: self._merge(need, wholes[key], added)
                if grows and key in wholes
                else self._merge(need, {}, table.files)
                for key, need in needs.items()
                if isinstance(need, Measure)
            }
            merged = set(table.files)
            yield States({key: wholes[key] if key in wholes else self._unmerged[place, key] for key in needs})

    def _merge(
        self, measure: Measure, whole: Partial | EvaluationError, files: Iterable[DataFile]
    ) -> Partial | EvaluationError:
        if isinstance(whole, EvaluationError):
            return whole
        for file in files:
            if isinstance(part := self._parts[file][measure.key], EvaluationError):
                return part
            merge_into(whole, measure, file.key, part)
        return whole


def _slices(files: Sequence[DataFile], scale: int) -> Iterator[list[DataFile]]:
    part: list[DataFile] = []
    size = 0
    for file in files:
        part.append(file)
        size += file.size
        if size >= _SLICE_BYTES * scale or len(part) >= _SLICE_FILES * scale:
            yield part
            part, size = [], 0
    if part:
        yield part
