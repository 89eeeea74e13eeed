"""Times one tick of each Dagster sensor, and `dqs reconcile`, over many tables that have not changed."""

import argparse
import shutil
import tempfile
import time
import warnings
from pathlib import Path

import dagster as dg
import pyarrow as pa
from deltalake import write_deltalake

import dqs_dagster
from benchmarks.harness import DQS, Run, interleave, print_table, run
from demo.daemon import SteppedDaemon

_COMMITS = 10
_ASSERTIONS = [
    "not_null: id",
    "unique: id",
    "{range: id, min: 0}",
    "{expression: id < 1000}",
    "{metric: row_count, min: 1}",
]


def prepare(folder: Path, tables: int) -> None:
    for commit in range(_COMMITS):
        write_deltalake(folder / "model", pa.table({"id": [commit]}), mode="append")
    (folder / "quality").mkdir()
    for name in (f"t{number}" for number in range(tables)):
        shutil.copytree(folder / "model", folder / "lake" / name)
        lines = [f"dataset: {name}", f"source: ../lake/{name}", "assertions:", *(f"- {each}" for each in _ASSERTIONS)]
        (folder / "quality" / f"{name}.yaml").write_text("\n".join(lines))
    run([*DQS, "reconcile", "--promote"], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", dg.BetaWarning)
    with tempfile.TemporaryDirectory() as scratch, dg.instance_for_test() as instance:
        prepare(folder := Path(scratch), arguments.tables)
        store = f"sqlite:///{folder}/.dqs/store.sqlite"
        resource = dqs_dagster.DqsResource(definitions=str(folder / "quality"), home=str(folder / ".dqs"), store=store)
        daemon = SteppedDaemon(dqs_dagster.build_definitions(resource), instance)

        def tick(sensor: str) -> Run:
            started, cpu = time.perf_counter(), time.process_time()
            requests = daemon.tick(sensor)
            if requests and sensor == "dqs_reconciliation_sensor":
                raise SystemExit("nothing changed, but a run was requested")
            return Run(time.perf_counter() - started, time.process_time() - cpu)

        contenders = {
            "Reconciliation sensor": lambda: tick("dqs_reconciliation_sensor"),
            "Commit sensor": lambda: tick("dqs_commit_sensor"),
            "`dqs reconcile`, as a whole process": lambda: run([*DQS, "reconcile"], folder),
        }
        interleave(contenders, rounds=1)  # the first ticks register partitions and fill the cursors
        print_table(interleave(contenders, arguments.rounds), reference="Reconciliation sensor")


if __name__ == "__main__":
    main()
