from datetime import date
from decimal import Decimal

import pytest

RIGHT = [
    "{range: amount, min: 0, max: 10, examples: {pass: [{amount: 10}, {amount: null}], fail: [{amount: 10.01}]}}",
    "{accepted_values: zip, values: [010], examples: {pass: [{zip: 010}], fail: [{zip: 10}]}}",
    "{unique: id, examples: {pass: [[{id: 1}, {id: 2}]], fail: [[{id: 1}, {id: 1}]]}}",
    "{not_null: who.name, examples: {pass: [{who: {name: a}}], fail: [{id: 1}]}}",
    "{references: id, to: p.id, examples: {given: {p: [{id: 1}]}, pass: [{id: 1}], fail: [{id: 2}]}}",
    "{row_count_change: 10%, examples: {given: {t: [{id: 1}]}, pass: [{id: 2}], fail: [[{id: 1}, {id: 2}]]}}",
    "{freshness: day, max_age: 2d, "
    "examples: {as_of: 2026-01-05, pass: [{day: 2026-01-04}], fail: [{day: 2026-01-01}]}}",
]


@pytest.fixture
def table(lake):
    lake.write({"id": [1], "amount": [Decimal("10.50")], "zip": ["1"], "who": [{"name": "a"}], "day": [date.min]})


@pytest.mark.parametrize("readable", [True, False])
def test_examples_run_with_the_tables_types_or_without_it(lake, dqs, request, readable):
    if readable:
        request.getfixturevalue("table")
    lake.define(*RIGHT, "not_null: id")
    lake.define(name="p")
    result = dqs("test --json")
    assert ([each["ok"] for each in result["examples"]], result["unproven"]) == ([True] * 15, ["t.id_not_null"])
    assert (len(result["warnings"]), lake.home.exists()) == (1 if readable else 2, False)
    assert "t.id_not_null" in dqs("test --strict", exits=1)


@pytest.mark.parametrize(
    ("assertion", "message"),
    [
        ("{range: amount, min: 0, where: id > 5, examples: {fail: [{amount: -1}]}}", "should fail, but gives pass"),
        ("{range: amount, min: 0, examples: {fail: [{amount: -1}, {amount: 1}]}}", "example 2 should fail"),
        ("{range: amount, min: 0, examples: {pass: [{amount: -1}]}}", "should pass, but gives fail"),
        ("{range: amout, min: 0, examples: {fail: [{amount: -1}]}}", "did you mean 'amount'"),
        ("{not_null: amount, examples: {fail: [{amout: 1}]}}", "did you mean 'amount'"),
        ("{not_null: id, examples: {pass: [{id: one}]}}", "id is long, so it cannot hold 'one'"),
    ],
)
def test_an_example_that_proves_nothing_fails_the_run(lake, dqs, table, assertion, message):
    lake.define(assertion)
    output = dqs("test", exits=1)
    assert (message in output, "t.yaml, line 4" in output) == (True, True)


@pytest.mark.parametrize(
    "examples", ["[{id: 1}]", "{fails: [{id: 1}]}", "{fail: []}", "{fail: [1]}", "{pass: [{id: 1}], as_of: x}"]
)
def test_malformed_examples_are_located(lake, dqs, examples):
    lake.define(f"{{not_null: id, examples: {examples}}}")
    assert "line 4: examples:" in dqs("test", exits=2)


def test_examples_change_no_fingerprint(lake, table):
    fingerprints = set()
    for examples in ("", ", examples: {fail: [{id: null}]}"):
        lake.define(f"{{not_null: id{examples}}}")
        fingerprints.add(lake.project.check("t").verdicts[0].fingerprint)
    assert len(fingerprints) == 1
