"""Times the workload on a local Spark: DQS's fused scans against one query for each assertion."""

import json
import os
import sys

from benchmarks.harness import Run, interleave, options, print_table, run
from benchmarks.orders import HERE, Workload, digests_in, verify

_SETTINGS = "--driver-memory 4g --conf spark.ui.enabled=false --conf spark.ui.showConsoleProgress=false pyspark-shell"


def main() -> None:
    rounds, folder = options(__doc__, rounds=2)
    os.environ |= {"PYSPARK_SUBMIT_ARGS": _SETTINGS, "SPARK_LOCAL_IP": "127.0.0.1"}
    workload = Workload(folder / "orders")
    on_duckdb = digests_in(workload.cold_check())

    def fused() -> Run:
        result = workload.cold_check("--engine", "spark")
        if digests_in(result) != on_duckdb:
            raise SystemExit("Spark's verdicts differ from DuckDB's")
        return Run(result.seconds)  # the JVM's time and memory are not those of a child that is waited for

    def separate() -> Run:
        result = run([sys.executable, HERE / "peers" / "spark_per_assertion.py", "lake"], workload.folder)
        verify(json.loads(result.output))
        return Run(result.seconds)

    contenders = {"One Spark query per assertion": separate, "Cold check on Spark": fused}
    print_table(interleave(contenders, rounds), reference="Cold check on Spark")


if __name__ == "__main__":
    main()
