import time

import pyarrow.parquet as pq

SIGNED = "--by payments --reason urgent"


def test_an_override_of_seconds_expires_on_the_real_clock(lake, dqs):
    lake.define("{range: x, min: 0, name: positive}", "not_null: x")
    lake.ship({"x": [1]})
    lake.ship({"x": [-1]})
    assert "no permanent form" in dqs(f"override t --version 1 {SIGNED}", exits=2)
    assert dqs(f"override t --version 1 --for 0.3s {SIGNED} --json")["debt"]["kind"] == "override"
    time.sleep(0.4)
    assert dqs("state t --json")["promoted_version"] == 0
    (item,) = dqs("debt --json")["items"]
    assert (item["owner"], item["in_force"], item["age_seconds"] > 0.3) == ("payments", False, True)
    assert "override of version 1" in dqs("debt --owner payments --dataset t")
    dqs(f"debt close {item['id']} {SIGNED}")
    assert "no debt" in dqs("debt")

    granted = dqs(f"suppress t positive --for 1d {SIGNED} --json")
    assert "positive is suppressed by payments" in dqs("check t")
    assert "consumers read version 0" in dqs(f"revoke {granted['debt']['id']} {SIGNED}")
    assert "too little evidence" in dqs(f"feedback t positive --version 1 --false-alarm {SIGNED}")
    assert "revocation" in dqs("audit --dataset t")
    assert "intact" in dqs("audit verify")
    assert not dqs("audit verify --expect abc --json", exits=1)["intact"]


def test_rows_in_quarantine_are_listed_masked_and_exported_whole(lake, dqs):
    lake.define("{matches: s, pattern: ok, action: quarantine}", classification="confidential")
    assert "0 rows in quarantine" in dqs("quarantine list t")
    lake.write({"s": [*["ok"] * 99, "=Secret1"]})
    assert "quarantines" in dqs("check t")
    assert "less 1 row in quarantine" in dqs("promote t")
    assert "=Xxxxxx9" in dqs("quarantine list t")
    (row,) = dqs("quarantine list t --version 0 --json")["rows"]
    assert "1 row fixed_upstream" in dqs(f"quarantine triage t {row['id']} --as fixed-upstream {SIGNED}")
    assert "'=Secret1" in dqs("quarantine export t")
    dqs("quarantine export t --status fixed_upstream -o rows.parquet")
    assert pq.read_table(lake.root / "rows.parquet")["s"].to_pylist() == ["=Secret1"]
