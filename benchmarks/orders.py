"""Times DQS on the orders workload: 10M rows in 20 commits, and 40 assertions. Every result is checked."""

import argparse
import json
import math
import shutil
import sqlite3
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.harness import DQS, Run, interleave, print_table, run

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "workload" / "expected.json").read_text())
BAD = (1,)  # the workload has planted faults, so a right check exits 1


def verify(results: Mapping[str, Any]) -> None:
    for name, expected in EXPECTED.items():
        (wanted,) = expected.values()
        tolerance = 0.005 if name == "amount_p95" else 1e-8
        if not (
            math.isclose(results[name], wanted, rel_tol=tolerance)
            if isinstance(wanted, float)
            else results[name] == wanted
        ):
            raise SystemExit(f"{name} is {results[name]}, not {wanted}")


class Workload:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / "lake" / "planted.json").exists():
            shutil.rmtree(folder / "lake", ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            run([sys.executable, HERE / "workload" / "make_orders.py", "--out", "lake"], folder)
        shutil.copytree(HERE / "workload" / "quality", folder / "quality", dirs_exist_ok=True)

    def baseline(self) -> Run:
        result = run([sys.executable, HERE / "query_per_assertion.py", "lake"], self.folder)
        verify(json.loads(result.output))
        return result

    def check(self, command: str = "check") -> Run:
        result = run([*DQS, command, "orders", "--json"], self.folder, BAD)
        verdicts = json.loads(result.output)["datasets"][0]["verdicts"]
        verify({v["assertion"]: v["value"] if v["violations"] is None else v["violations"] for v in verdicts})
        return result

    def forget(self) -> None:
        shutil.rmtree(self.folder / ".dqs", ignore_errors=True)

    def cold_check(self) -> Run:
        self.forget()
        return self.check()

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
        self.check("verdicts")
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path(".benchmarks/orders"), help="keeps 650 MB of data")
    arguments = parser.parse_args()
    workload = Workload(arguments.folder.absolute())
    contenders = {
        "One DuckDB query per assertion": workload.baseline,
        "Cold check": workload.cold_check,
        "Check after one more commit": workload.next_commit,
        "Check of a judged version": workload.check,
        "Cold backfill of all 20 versions": workload.backfill,
    }
    print_table(interleave(contenders, arguments.rounds), reference="Cold check")


if __name__ == "__main__":
    main()
