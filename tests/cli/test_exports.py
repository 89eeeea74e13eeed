"""Failing rows, partial checks, and reports for continuous integration."""

import csv
import io
import json
from datetime import UTC, datetime
from decimal import Decimal
from math import nan
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

POSITIVE = "{range: x, min: 0, name: positive}"


def test_every_failing_row_is_written_in_each_format(lake, dqs):
    lake.define(POSITIVE)
    lake.write({"x": range(-300_000, 5)})
    lake.delete_by_vector([0, 1])
    for name in ("out.csv", "out.parquet", "new/out.jsonl"):
        assert "Wrote 299,998 rows" in dqs(f"rows t positive -o {name}")
    expected = list(range(-299_998, 0))
    assert sorted(pq.read_table("out.parquet")["x"].to_pylist()) == expected
    with (lake.root / "out.csv").open() as table, (lake.root / "new" / "out.jsonl").open() as lines:
        assert sorted(int(row["x"]) for row in csv.DictReader(table)) == expected
        assert sorted(json.loads(line)["x"] for line in lines) == expected
    assert len(dqs("rows t positive --version 0").splitlines()) == 300_001


@pytest.mark.parametrize(
    ("assertion", "reasons"),
    [
        (
            "{expression: 6 / x > 2, nulls: fail}",
            {0: ", but a value cannot be read or computed", 3: "", None: ", but a value is NULL"},
        ),
        ("{range: x, max: 1, where: 1 / x > 0}", {0: ", but `where` cannot be computed", 3: ""}),
        ("primary_key: x", {1: ", but another row has this key", None: ", but a value is NULL"}),
        ("{references: x, to: p.id}", {3: ", but there is no such key"}),
    ],
)
def test_each_row_has_its_reason(lake, assertion, reasons):
    lake.write({"id": [0, 1]}, "p")
    lake.define(name="p")
    (verdict,) = lake.judge({"x": [0, 1, 1, 3, None], "dqs_reason": list("abcde")}, assertion)
    rows = lake.project.rows("t", verdict.assertion).read_all().to_pylist()
    assert len(rows) == verdict.violations
    assert {row["x"]: "".join(row["_dqs_reason"].partition(", but")[1:]) for row in rows} == reasons
    assert all(
        verdict.expected.startswith(row["_dqs_reason"].partition(",")[0].removeprefix("expected ")) for row in rows
    )


def test_a_formula_stays_text_in_csv_and_is_left_alone_elsewhere(lake, dqs):
    formulas = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "\uff1d1", "-1\n=2"]
    harmless = ["-5", "a=1", 'a,"=b"']
    lake.define(POSITIVE)
    lake.write({"=name": formulas + harmless, "x": [-1] * 11})
    header, *rows = csv.reader(io.StringIO(dqs("rows t positive")))
    assert header[0] == "'=name"
    assert [row[:2] for row in rows] == [[cell, "-1"] for cell in ["'" + f for f in formulas] + harmless]
    assert [
        json.loads(line)["=name"] for line in dqs("rows t positive --format jsonl").splitlines()
    ] == formulas + harmless


def test_values_of_every_type_survive(lake, dqs):
    row = {"x": nan, "d": Decimal("12345678901234567890.10"), "b": b"\1", "at": datetime(2026, 1, 1, tzinfo=UTC)}
    lake.define(POSITIVE)
    lake.write(
        pa.Table.from_pylist([row | {"box": {"tags": ["é"]}}]).append_column("far", pa.array([4_000_000], pa.date32()))
    )
    expected = {"x": "NaN", "d": row["d"], "b": "01", "at": "2026-01-01T00:00:00.000000Z", "box": {"tags": ["é"]}}
    assert expected.items() <= json.loads(dqs("rows t positive --format jsonl"), parse_float=Decimal).items()
    (cells,) = csv.DictReader(io.StringIO(dqs("rows t positive")))
    assert (cells["d"], cells["box"], cells["far"]) == (str(row["d"]), '{"tags": ["é"]}', "12921-08-18")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rows t postive", "did you mean 'positive'"),
        ("rows t row_count", "blames no rows"),
        ("rows t lost_not_null", "no column 'lost'"),
        ("rows t positive --version 9", "no version 9"),
        ("rows t positive -o out.xlsx", "add --format"),
        ("rows t positive -o lake/t/out.parquet", "part of the source"),
        ("rows t positive -o drop/out.csv", "part of the source"),
        ("rows t positive -o quality/t.yaml/out.csv", "cannot be written"),
    ],
)
def test_a_wrong_request_writes_nothing(lake, dqs, line, message):
    lake.define(POSITIVE, "{metric: row_count, min: 9}", "not_null: lost")
    lake.define(name="dropped", source="../drop/**/*.csv")
    lake.write({"x": [-1]})
    assert message in dqs(line, exits=2)
    assert not list(lake.root.rglob("out*"))


def test_a_partial_check_never_makes_a_version_good(lake, dqs):
    lake.define("{not_null: x, tags: [smoke]}", POSITIVE, "{unique: x, severity: warning}")
    lake.define("not_null: x", name="untagged")
    lake.write({"x": [1]})
    (report,) = dqs("check --tag smoke --json", exits=3)["datasets"]
    assert (report["state"], [verdict["assertion"] for verdict in report["verdicts"]]) == ("unknown", ["x_not_null"])
    assert report["untried"] == ["positive", "x_unique"]
    dqs("promote t", exits=1)
    assert dqs("check t --assertion positive --json")["datasets"][0]["state"] == "warn"
    assert dqs("check t --draft --assertion positive --json", exits=3)["datasets"][0]["state"] == "unknown"
    assert "did you mean 'smoke'" in dqs("check --tag smok", exits=2)
    assert "no assertion has the name" in dqs("check untagged --assertion positive", exits=2)


@pytest.fixture
def troubled(lake):
    odd = r'{accepted_values: note, values: ["<&\a>"], name: "50%, a::b"}'
    lake.define(odd, "not_null: x", "{unique: x, severity: warning}", "{metric: mean(flag), min: 0}")
    lake.write({"note": ["::error::planted"] * 2, "x": [1, 1], "flag": [True, True]})
    lake.define("not_null: x", name="missing")


def test_junit(lake, dqs, troubled):
    dqs("check --junit reports/dqs.xml", exits=1)
    root = ElementTree.parse(lake.root / "reports" / "dqs.xml").getroot()
    assert {
        (case.get("classname"), case.get("name")): [part.tag for part in case] for case in root.iter("testcase")
    } == {
        ("missing", "dqs_summary"): ["error"],
        ("t", "50%, a::b"): ["failure"],
        ("t", "x_not_null"): [],
        ("t", "x_unique"): ["system-out"],
        ("t", "mean_flag"): ["error"],
        ("t", "dqs_summary"): ["failure"],
    }
    assert root.attrib == {"name": "dqs", "tests": "6", "failures": "2", "errors": "2", "skipped": "0"}
    assert "one of <&\\x07>; saw 2 violations" in root.find(".//failure").get("message")


def test_a_report_never_replaces_a_source_or_outlives_its_run(lake, dqs):
    lake.define("not_null: x", source="../lake/t.csv")
    source = lake.save("t.csv", "x\n1\n")
    assert "part of the source" in dqs("check --junit lake/t.csv", exits=2)
    dqs("check --junit dqs.xml")
    lake.define("not_nul: x")
    dqs("check --junit dqs.xml", exits=2)
    assert (source.read_text(), (lake.root / "dqs.xml").exists()) == ("x\n1\n", False)


def test_values_that_python_or_parquet_cannot_hold_are_written_as_text(lake, dqs):
    lake.write({"days": pa.array([[4_000_000]], pa.list_(pa.date32()))})
    lake.define("{sql: 'SELECT days, INTERVAL 1 DAY AS wait FROM this', name: q}")
    assert {"days": ["12921-08-18"], "wait": "1 day"}.items() <= json.loads(dqs("rows t q --format jsonl")).items()
    assert "Wrote 1 row" in dqs("rows t q -o out.parquet")


def test_github_annotations(lake, dqs, troubled, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(lake.root.parent))
    first, *lines = dqs("check --github", exits=1).splitlines()
    annotations = lines[lines.index(f"::{first.removeprefix('::stop-commands::')}::") + 1 :]
    folder = f"{lake.root.name}/quality"
    assert [line.split("::")[1] for line in annotations] == [
        f"error file={folder}/missing.yaml,line=1,title=missing",
        f"error file={folder}/t.yaml,line=4,title=t%3A 50%25%2C a%3A%3Ab",
        f"warning file={folder}/t.yaml,line=6,title=t%3A x_unique",
        f"error file={folder}/t.yaml,line=7,title=t%3A mean_flag",
    ]
    assert len(dqs("check --github --json", exits=1)["datasets"]) == 2
    lake.define("not_nul: x")
    assert f"::error file={folder}/t.yaml,line=4,title=dqs::the first key" in dqs("lint --github", exits=2)


def test_init_takes_files_too(lake, dqs):
    lake.save("Price list.csv", "Prices\n\nsku;price\na;1,5\n").rename(lake.root / "prices.csv")
    dqs("init prices.csv")
    assert dqs("check prices --json")["datasets"][0]["rows"] == 1
