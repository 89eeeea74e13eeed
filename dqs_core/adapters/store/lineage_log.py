"""Appends lineage events, and keeps the graph in step with them. Any order of the same events gives the same graph."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection, insert, select

from dqs_core.adapters.store import lineage_tables as t
from dqs_core.adapters.store.bulk import Bulk
from dqs_core.adapters.store.lineage_graph import AFTER_COLUMNS, SqlLineageGraph, run_from
from dqs_core.domain.lineage.accounts import Account, Edge, Event, Rank, Rejected, Run
from dqs_core.domain.lineage.names import COLUMN_MARK, table_of

_PAGE = 5_000
_GRAPH = (t.lineage_runs, t.lineage_outputs, t.lineage_edges, t.lineage_aliases, t.lineage_facts)
_compact = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=16).hexdigest()


class SqlLineageLog:
    def __init__(self, connection: Connection, now: datetime) -> None:
        self._connection, self._now, self._bulk = connection, now, Bulk(connection)
        self._run, self.graph = self._bulk.run, SqlLineageGraph(self._bulk)

    def add(self, events: Sequence[tuple[Event, Account]]) -> int:
        """Returns how many were new."""
        bodies = [_compact(event.body) for event, _ in events]
        fresh = {_digest(body): (event, body, account) for (event, account), body in zip(events, bodies, strict=True)}
        for (known,) in self._run("SELECT digest FROM dqs_lineage_events WHERE digest IN ?", fresh):
            del fresh[known]
        self._bulk.insert(t.lineage_events, ((key, e.kind, a.at, body) for key, (e, body, a) in sorted(fresh.items())))
        self.project([account for *_, account in fresh.values()])
        return len(fresh)

    def reject(self, rejects: Iterable[Rejected]) -> None:
        fresh = {_digest(each.body + each.reason): each for each in rejects}
        for (known,) in self._run("SELECT digest FROM dqs_lineage_rejects WHERE digest IN ?", fresh):
            del fresh[known]
        for key, each in fresh.items():
            self._connection.execute(insert(t.lineage_rejects).values(digest=key, received_at=self._now, **vars(each)))

    def rejects(self, limit: int) -> list[Rejected]:
        c = t.lineage_rejects.c
        query = select(c.origin, c.reason, c.body).order_by(c.received_at.desc(), c.origin).limit(limit)
        return [Rejected(row.origin, row.reason, row.body) for row in self._connection.execute(query)]

    def pages(self, before: int | None) -> Iterator[list[tuple[str, int, str]]]:
        """The kind, the time and the body of each event."""
        query = "SELECT digest, kind, at, body FROM dqs_lineage_events WHERE digest > ? AND at < ? ORDER BY digest"
        last = ""
        while page := self._run(f"{query} LIMIT {_PAGE}", last, 2**62 if before is None else before):
            yield [row[1:] for row in page]
            last = page[-1][0]

    def clear_graph(self) -> None:
        for table in _GRAPH:
            self._run(f"DELETE FROM {table.name}")

    def project(self, accounts: Sequence[Account]) -> None:
        self._merge_names([names for account in accounts for names in account.aliases])
        self._note_facts(accounts)
        self._pool([run for account in accounts for run in account.runs])

    def _merge_names(self, groups: Sequence[Mapping[str, Rank]]) -> None:
        before = self.graph.canonical({name for group in groups for name in group})
        known = self.graph.aliases(set(before.values()))
        tables: dict[str, dict[str, Rank]] = {name: own for own in known.values() for name in own}
        was = {name: (rank, table) for table, own in known.items() for name, rank in own.items()}
        for group in groups:
            merged: dict[str, Rank] = {}
            earlier = [each for name in group for each in tables.get(name, {}).items()]
            for name, rank in [*group.items(), *earlier]:
                merged[name] = min(rank, merged.get(name, rank))
            tables |= dict.fromkeys(merged, merged)
        now = {name: (own[name], min(own, key=lambda each: (own[each], each))) for name, own in tables.items()}
        changed = {name: row for name, row in now.items() if was.get(name) != row}
        self._run("DELETE FROM dqs_lineage_aliases WHERE name IN ?", changed)
        self._bulk.insert(t.lineage_aliases, ((name, int(rank), table) for name, (rank, table) in changed.items()))
        for name, (_, table) in changed.items():
            for end in ("source", "target") if name != table and was.get(name, (0, name))[1] == name else ():
                its_own = f"{end} = ? OR ({end} > ? AND {end} < ?)"
                update = f"UPDATE dqs_lineage_edges SET {end} = ? || substr({end}, ?) WHERE {its_own}"
                self._run(update, table, len(name) + 1, name, name + COLUMN_MARK, name + AFTER_COLUMNS)

    def _note_facts(self, accounts: Sequence[Account]) -> None:
        names = {name for account in accounts for name, _ in account.facts}
        known = self._run("SELECT name, fact, at, value FROM dqs_lineage_facts WHERE name IN ?", names)
        newest = {(name, fact): (at, value) for name, fact, at, value in known}
        for account in accounts:
            for key, value in account.facts.items():
                newest[key] = max((account.at, value), newest.get(key, (account.at, value)))
        self._run("DELETE FROM dqs_lineage_facts WHERE name IN ?", names)
        self._bulk.insert(t.lineage_facts, ((*key, *value) for key, value in newest.items()))

    def _pool(self, parts: Sequence[Run]) -> None:
        runs: dict[tuple[str, str], Run] = {}
        for part in parts:
            if runs.setdefault((part.job, part.id), part) is not part:
                runs[part.job, part.id].absorb(part)
        jobs, ids = {job for job, _ in runs}, {id for _, id in runs}
        stored = defaultdict(set)
        for job, shape in self._run("SELECT DISTINCT job, shape FROM dqs_lineage_edges WHERE job IN ?", jobs):
            stored[job].add(shape)
        for row in self._run("SELECT job, run_id, started, ended, body FROM dqs_lineage_runs WHERE run_id IN ?", ids):
            if (key := row[:2]) in runs:
                runs[key].absorb(earlier := run_from(*row))
                self._run("DELETE FROM dqs_lineage_runs WHERE job = ? AND run_id = ?", *key)
                names = {name for name, _ in earlier.outputs}
                self._run("DELETE FROM dqs_lineage_outputs WHERE name IN ? AND job = ? AND run_id = ?", names, *key)
        shapes: dict[tuple[str, str], set[Edge]] = {}
        rows = []
        for run in runs.values():
            edges = run.lineage()
            shape = None if edges is None else _digest(repr(sorted(edges)))[:16]
            if shape and edges and shape not in stored.get(run.job, ()):
                shapes[run.job, shape] = edges
            body = _compact([run.state, sorted(run.inputs), sorted(run.outputs), sorted(run.edges), run.exact])
            rows.append((run.job, run.id, run.started, run.ended, shape, body))
        self._bulk.insert(t.lineage_runs, rows)
        self._bulk.insert(t.lineage_outputs, {(name, *key) for key, run in runs.items() for name, _ in run.outputs})
        self._place(shapes, stored.keys())

    def _place(self, shapes: Mapping[tuple[str, str], set[Edge]], with_edges: Iterable[str]) -> None:
        """Adds new shapes under the tables' own names, and marks each job's latest."""
        newest = (
            "SELECT r.shape FROM dqs_lineage_runs r WHERE r.job = {job} AND r.shape IS NOT NULL "
            "ORDER BY r.started DESC, r.run_id DESC LIMIT 1"
        ).format
        asked = "(SELECT DISTINCT job FROM dqs_lineage_runs WHERE job IN ?)"
        latest = set(self._run(f"SELECT job, ({newest(job='j.job')}) FROM {asked} j", {job for job, _ in shapes}))
        is_latest = f"(shape = ({newest(job='dqs_lineage_edges.job')}))"
        self._run(
            f"UPDATE dqs_lineage_edges SET latest = NOT latest WHERE job IN ? AND latest <> {is_latest}",
            set(with_edges),
        )
        ends = {end for edges in shapes.values() for edge in edges for end in edge[:2]}
        tables = self.graph.canonical(set(map(table_of, ends)))
        names = {
            end: tables[own] + end[len(own) :] for end in (ends if tables else ()) if (own := table_of(end)) in tables
        }
        self._bulk.insert(
            t.lineage_edges,
            (
                (*key, names.get(source, source), names.get(target, target), gated, tables_only, key in latest)
                for key, edges in shapes.items()
                for source, target, gated, tables_only in edges
            ),
        )
