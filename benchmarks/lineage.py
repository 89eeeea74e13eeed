"""Times the ingestion of OpenLineage events, and ten hops through the graph, within one process."""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dqs_core

_INPUTS = 5
#: A table's inputs are among so many before it. That bounds what ten hops reach, as layers do in a real graph.
_NEIGHBOURHOOD = 2_000


def write_events(path: Path, tables: int) -> None:
    chance = random.Random(0)

    def dataset(number: int) -> dict[str, str]:
        return {"namespace": "s3://lake", "name": f"domain_{number % 100}/table_{number}"}

    with path.open("w") as file:
        for number in range(_INPUTS, tables + _INPUTS):
            inputs = chance.sample(range(max(number - _NEIGHBOURHOOD, 0), number), _INPUTS)
            event = {
                "eventType": "COMPLETE",
                "eventTime": "2026-01-01T00:00:00Z",
                "producer": "https://example.com/benchmark",
                "job": {"namespace": "etl", "name": f"build_{number}"},
                "run": {"runId": f"{number:08x}-0000-4000-8000-000000000000"},
                "inputs": list(map(dataset, inputs)),
                "outputs": [dataset(number)],
            }
            file.write(json.dumps(event) + "\n")


def seconds_for(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(label: str, tables: int, store: str | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_events(events := Path(folder, "events.jsonl"), tables)
        lineage = dqs_core.open_project([], home=folder, store=store).lineage
        rate = tables * _INPUTS / seconds_for(lambda: lineage.ingest(events))
        start = "s3://lake/domain_0/table_0"
        graph = lineage.downstream(start, depth=10)
        if max(graph.nodes.values()) < 10 and graph.cut_off:
            raise SystemExit(f"the walk ended early: {graph.cut_off}")
        walk = statistics.median(seconds_for(lambda: lineage.downstream(start, depth=10)) for _ in range(7))
    reached = f"{len(graph.nodes):,} by {len(graph.edges):,} edges"
    print(f"| {label} | {tables * _INPUTS:,} | {rate:,.0f} | {walk * 1000:,.0f} | {reached} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1_000_000, help="of the graph on PostgreSQL")
    tables = parser.parse_args().tables
    print("| Store | Edges | Edges ingested a second | Ten hops, ms | Tables reached |\n|---|--:|--:|--:|--:|")
    measure("SQLite", 10_000, None)
    from tests.postgres import find_programs, running_server

    if not (programs := find_programs()):
        raise SystemExit("PostgreSQL's server programs are not installed")
    with running_server(programs) as url:
        measure("PostgreSQL", tables, f"{url}/postgres")


if __name__ == "__main__":
    main()
