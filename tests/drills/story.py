"""The work that most drills disturb: five versions of a table, which arrive in two lots, and are judged and gated."""

import shutil
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from tests.drills.child import dqs

ROWS = 200
DEFINITIONS = {
    "t": """
dataset: t
source: ../lake/t
assertions:
  - unique: id
  - {range: amount, min: 0, action: quarantine}
  - {references: shop, to: shops.shop}
  - {metric: mean(amount), min: 1}
""",
    "shops": "{dataset: shops, source: ../lake/shops.csv, assertions: [unique: shop]}",
}
#: Versions 2 and 4 repeat a key. Versions 1 and 2 each bring a row for quarantine.
STATES = {0: "good", 1: "warn", 2: "bad", 3: "warn", 4: "bad"}
ELIGIBLE = {version for version, state in STATES.items() if state != "bad"}
QUARANTINED_IDS = [ROWS, 2 * ROWS]


def batch(number, *, repeats=False, negative=False):
    ids = [*range(number * ROWS, (number + 1) * ROWS), *([-1, -1] if repeats else [])]
    amounts = [-1.5 if negative else 1.5, *(id % 97 + 0.1 for id in ids[1:])]
    return pa.table({"id": ids, "amount": amounts, "shop": [id % 5 for id in ids]})


def write(root):
    """Commits 2 to 4 wait in `later/`. The whole table is in `truth/`, where no fault reaches it."""
    for folder in ("quality", "lake", "later"):
        (root / folder).mkdir()
    for name, text in DEFINITIONS.items():
        (root / "quality" / f"{name}.yaml").write_text(text)
    (root / "lake" / "shops.csv").write_text("shop,name\n" + "".join(f"{n},shop {n}\n" for n in range(5)))
    for rows in (batch(0), batch(1, negative=True), batch(2, repeats=True, negative=True)):
        write_deltalake(root / "truth", rows, mode="append")
    DeltaTable(root / "truth").delete("id = -1")
    write_deltalake(root / "truth", batch(3, repeats=True), mode="append")
    shutil.copytree(root / "truth", root / "lake" / "t")
    for commit in sorted(root.glob("lake/t/_delta_log/*.json"))[2:]:
        commit.rename(root / "later" / commit.name)


def second_lot():
    for commit in sorted(Path("later").iterdir()):
        commit.rename(Path("lake/t/_delta_log", commit.name))


def job():
    """Stops at a command that fails, as a script would. Run again, it goes on from wherever the table is."""
    if any(Path("later").iterdir()):
        if (answer := dqs("reconcile --promote")).exits:
            return answer
        second_lot()
    return dqs("reconcile --promote")
