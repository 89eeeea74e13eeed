"""Times DQS and its peers on 10M orders in 20 commits, with 40 assertions. Every result is checked."""

import json
import math
import shutil
import sqlite3
import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import DQS, Run, environment_of, interleave, options, print_table, run

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "workload" / "expected.json").read_text())
BAD = (1,)  # the workload has planted faults, so a right check exits 1
PEERS = {
    "pandera on Polars": "pandera_polars",
    "cuallee on DuckDB": "cuallee_duckdb",
    "One DuckDB query per assertion": "query_per_assertion",
}


def verify(results: Mapping[str, Any], times: int = 1) -> None:
    """Of a workload that is several `times` as long, only the counts are known."""
    for name, expected in EXPECTED.items():
        (wanted,) = expected.values()
        if "violations" in expected or name == "row_count":
            wanted *= times
        elif times > 1:
            continue
        tolerance = 0.005 if name == "amount_p95" else 1e-8
        if not (
            math.isclose(results[name], wanted, rel_tol=tolerance)
            if isinstance(wanted, float)
            else results[name] == wanted
        ):
            raise SystemExit(f"{name} is {results[name]}, not {wanted}")


def verdicts_in(result: Run) -> Any:
    return json.loads(result.output)["datasets"][0]["verdicts"]


def digests_in(result: Run) -> list[str]:
    return [verdict["digest"] for verdict in verdicts_in(result)]


class Workload:
    def __init__(self, folder: Path, times: int = 1) -> None:
        self.folder, self._times = folder, times
        if not (folder / "lake" / "planted.json").exists():
            shutil.rmtree(folder / "lake", ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            size = ["--rows", 10_000_000 * times, "--days", 20 * times]
            run([sys.executable, HERE / "workload" / "make_orders.py", "--out", "lake", *size], folder)
        shutil.copytree(HERE / "workload" / "quality", folder / "quality", dirs_exist_ok=True)

    def peer(self, python: Path, script: str) -> Run:
        result = run([python, HERE / "peers" / f"{script}.py", "lake"], self.folder)
        verify(json.loads(result.output))
        return result

    def check(self, *flags: str, command: str = "check") -> Run:
        result = run([*DQS, command, "orders", "--json", *flags], self.folder, BAD)
        found = {
            v["assertion"]: v["value"] if v["violations"] is None else v["violations"] for v in verdicts_in(result)
        }
        verify(found, self._times)
        return result

    def forget(self) -> None:
        shutil.rmtree(self.folder / ".dqs", ignore_errors=True)

    def cold_check(self, *flags: str) -> Run:
        self.forget()
        return self.check(*flags)

    def next_commit(self) -> Run:
        self.forget()
        run([*DQS, "check", "orders", "--version", 18], self.folder, BAD)
        result = self.check()
        with closing(sqlite3.connect(self.folder / ".dqs" / "store.sqlite")) as store:
            [(scanned,)] = store.execute("SELECT files_scanned FROM dqs_evaluations WHERE number = 19")
        if scanned != 1:
            raise SystemExit(f"the last commit added one file, but {scanned} were scanned")
        return result

    def backfill(self) -> Run:
        self.forget()
        result = run([*DQS, "backfill", "orders", "--json"], self.folder)
        if [version["state"] for version in json.loads(result.output)["versions"]] != ["bad"] * 20:
            raise SystemExit("the backfill did not find 20 bad versions")
        self.check(command="verdicts")
        return result


def main() -> None:
    rounds, folder = options(__doc__, rounds=5)
    workload = Workload(folder / "orders")
    contenders: dict[str, Callable[[], Run]] = {
        **{
            name: partial(workload.peer, environment_of(HERE / "peers" / f"{script}.lock", folder / "peers"), script)
            for name, script in PEERS.items()
        },
        "Cold check": workload.cold_check,
        "Check after one more commit": workload.next_commit,
        "Check of a judged version": workload.check,
        "`dqs state`": lambda: run([*DQS, "state", "orders"], workload.folder),
        "`dqs --help`": lambda: run([*DQS, "--help"], workload.folder),
        "Cold backfill of all 20 versions": workload.backfill,
    }
    print_table(interleave(contenders, rounds), reference="Cold check")


if __name__ == "__main__":
    main()
