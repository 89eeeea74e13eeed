"""Times a cold check of ten times the workload's rows, and of its own rows in 10,000 files."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.harness import interleave, options, print_table
from benchmarks.orders import Workload

_PIECES = 500


def shatter(whole: Path, lake: Path) -> None:
    """The same commits, with each data file cut into pieces."""
    shutil.copytree(whole / "customers", lake / "customers")
    (log := lake / "orders" / "_delta_log").mkdir(parents=True)
    for commit in sorted((whole / "orders" / "_delta_log").glob("*.json")):
        actions = [json.loads(line) for line in commit.read_text().splitlines()]
        kept = [action for action in actions if "add" not in action]
        for added in (action["add"] for action in actions if "add" in action):
            rows = pq.ParquetFile(whole / "orders" / added["path"]).read()
            size = -(-len(rows) // _PIECES)
            for piece in range(_PIECES):
                name = added["path"].replace("part-00000", f"part-{piece:05}")
                (path := lake / "orders" / name).parent.mkdir(exist_ok=True)
                pq.write_table(rows.slice(piece * size, size), path)
                kept.append({"add": added | {"path": name, "size": path.stat().st_size, "stats": None}})
        (log / commit.name).write_text("\n".join(map(json.dumps, kept)))
    shutil.copy(whole / "planted.json", lake)


def main() -> None:
    rounds, folder = options(__doc__, rounds=2)
    usual = Workload(folder / "orders")
    if not (folder / "shattered" / "lake" / "planted.json").exists():
        shutil.rmtree(folder / "shattered", ignore_errors=True)
        shatter(usual.folder / "lake", folder / "shattered" / "lake")
    contenders = {
        "10M rows in 20 files": usual.cold_check,
        "10M rows in 10,000 files": Workload(folder / "shattered").cold_check,
        "100M rows in 200 files": Workload(folder / "tenfold", times=10).cold_check,
    }
    print_table(interleave(contenders, rounds), reference="10M rows in 20 files")


if __name__ == "__main__":
    main()
