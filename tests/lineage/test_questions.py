import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

from dqs_core import UsageError
from dqs_core.cli import app
from tests.lineage.events import columns, event, short, table


def owned(name, owner, **facets):
    return table(name, ownership={"owners": [{"name": f"team:{owner}"}]}, **facets)


EMAIL = {"tags": [{"key": "pii", "value": "true", "field": "email"}]}
SHOP = [
    event(
        "clean", [table("raw", tags=EMAIL)], [owned("users", "crm", **columns(mail="raw.email", id="raw.id"))], run="r1"
    ),
    event("mailing", ["users"], [owned("sends", "growth", **columns(to="users.mail"))]),
    event("counting", ["users"], [owned("counts", "growth", **columns(n="users.id"))]),
    event("dump", ["sends"], ['ex"port<b>']),
    event("feedback", ["counts"], ["raw"], day=3),
]


@pytest.fixture
def lineage(stored):
    stored.project.lineage.ingest(*SHOP)
    return stored.project.lineage


def hops(graph):
    return {short(name): depth for name, depth in graph.nodes.items()}


def test_walks_survive_a_cycle_and_say_when_they_are_cut_off(lineage):
    whole = lineage.downstream("raw")
    assert (hops(whole), whole.cut_off) == ({"raw": 0, "users": 1, "sends": 2, "counts": 2, "export<b>": 3}, None)
    assert (len(whole.edges), hops(lineage.upstream("users"))) == (5, {"users": 0, "raw": 1, "counts": 2})
    assert lineage.downstream("raw", depth=3).cut_off is None
    assert (lineage.downstream("raw", depth=2).cut_off, len(lineage.downstream("raw", depth=2).nodes)) == (
        "there is more beyond depth 2",
        4,
    )
    assert "over 2 nodes" in lineage.downstream("raw", limit=2).cut_off


def test_a_column_falls_back_to_tables_where_it_cannot_be_followed(lineage):
    (report,) = lineage.personal_data().columns
    assert report == lineage.impact("raw", "email")
    assert {owner: [(short(a.name), a.tables_only) for a in own] for owner, own in report.owners.items()} == {
        "crm": [("users#mail", False)],
        "growth": [("sends#to", False)],
        "": [("export<b>", True)],
    }
    assert list(map(short, report.owners[""][0].path)) == ["raw#email", "users#mail", "sends#to", "export<b>"]
    assert "did you mean 'email'" in lineage.downstream("raw", "emial").warnings[0]


def test_names_that_are_unknown_or_ambiguous_are_refused(lineage):
    lineage.ingest(event("other", [{"namespace": "db://other", "name": "s.raw"}], ["x"]))
    for name, message in (("raw", "several tables end in"), ("aw", "knows no table"), ("", "is no name")):
        with pytest.raises(UsageError, match=message):
            lineage.downstream(name)
    (run,) = lineage.run("r1")
    assert (run.job, [short(use.name) for use in (*run.inputs, *run.outputs)]) == ("jobs/clean", ["raw", "users"])


def test_the_commands(lake, monkeypatch):
    monkeypatch.chdir(lake.root)

    def dqs(line, exits=0):
        result = CliRunner().invoke(app, ["lineage", *line.split()], catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result.output

    assert "Stored 5 events" in dqs(f"ingest {lake.save('events.json', json.dumps(SHOP))}")
    assert "1 set aside" in dqs(f"ingest {lake.save('junk.json', 'junk')}", exits=1)
    assert dqs("downstream users --as-of 2026-01-02").replace("db://h/", "").splitlines() == [
        "users",
        "├─ counts",
        "└─ sends",
        "   └─ export<b>",
    ]
    assert "export#60;b#62;" in dqs("impact raw --mermaid")
    assert {"source": "db://h/raw", "target": "db://h/users", "tables_only": False} in json.loads(dqs("export"))[
        "edges"
    ]
    for line, text in {
        "impact raw": "growth",
        "upstream sends --column to --json": "raw#email",
        "personal-data": "columns not known",
        "root-cause sends": "not guarded",
        "run r1": "wrote",
        "rejected": "not JSON",
        "coverage": "has lineage",
        "suspects": "No version",
        "archive all.parquet": "5 events",
        "rebuild": "5 events",
    }.items():
        assert text in dqs(line)
    assert "no time" in dqs("export --as-of noon", exits=2)


def at_path(lake, name, version=None):
    facets = {} if version is None else {"version": {"datasetVersion": str(version)}}
    return {"namespace": "file", "name": str(lake.path(name)), "facets": facets}


SIGNED = {"by": "finance", "reason": "recomputed"}


class Pipeline:
    """`source` feeds `totals`, which feeds an unguarded report. An assertion that is added later condemns -1."""

    def __init__(self, lake):
        self.lake = lake
        lake.define("not_null: x", name="source", owner="payments", personal_columns="x")
        lake.define("not_null: x", name="totals")
        lake.project.lineage.ingest(event("report", [at_path(lake, "totals")], [owned("report", "finance")]))

    def night(self, x, *, reader=None):
        self.lake.ship({"x": [x]}, "source", mode="overwrite")
        if reader:
            self.lake.read("source", consumer=reader)
        time.sleep(0.002)  # commits have milliseconds
        self.lake.ship({"x": [1]}, "totals", mode="overwrite")

    def condemn(self):
        self.lake.define("not_null: x", "{range: x, min: 0}", name="source", owner="payments")
        self.lake.project.backfill("source")
        assert self.marks() == [], "an assertion on probation marks nothing"
        self.lake.project.approve("source", **SIGNED)

    def marks(self):
        return [(s.version, s.read_version, s.basis) for s in self.lake.project.lineage.suspects("totals").suspects]


def test_recorded_reads_mark_exactly_and_a_mark_stays_until_it_is_cleared(stored):
    pipeline = Pipeline(stored)
    for x in (1, -1, -1, 1, -1):
        pipeline.night(x, reader="totals")
    pipeline.condemn()
    assert pipeline.marks() == [(n, n, "recorded_read") for n in (1, 2, 4)]
    state, lineage = stored.project.state("totals"), stored.project.lineage
    assert (state.state, state.safe_to_read, state.suspect_versions) == ("good", False, (1, 2, 4))
    (beyond,) = lineage.blast_radius("source").possibly_affected
    assert (beyond.owner, beyond.path) == ("finance", ("source", "totals", "db://h/report"))

    with pytest.raises(UsageError, match="no mark on version 3"):
        lineage.clear("totals", [3, 4], **SIGNED)
    lineage.clear("totals", [4], **SIGNED)
    lineage.blast_radius("source")
    stored.project.rebuild_index()
    assert ([mark[0] for mark in pipeline.marks()], stored.project.state("totals").safe_to_read) == ([1, 2], False)
    lineage.clear("totals", **SIGNED)
    assert stored.project.state("totals").safe_to_read


def test_without_reads_versions_are_marked_by_time_and_a_view_is_no_hop(lake):
    pipeline, view = Pipeline(lake), table("v", datasetType={"datasetType": "VIEW"})
    lake.project.lineage.ingest(
        event("view", [at_path(lake, "source")], [view]), event("j", [view], [at_path(lake, "totals")])
    )
    for x in (1, -1, 1):
        pipeline.night(x)
    pipeline.condemn()
    assert pipeline.marks() == [(1, 1, "time")]

    pipeline.night(-1)
    assert pipeline.marks()[1:] == [(3, 3, "time")], "a reader of the path is not held back by the gate"
    causes = lake.project.lineage.root_cause("totals", version=3)
    assert [(c.dataset, c.version, c.promoted, short(c.path[1])) for c in causes.failing] == [("source", 3, False, "v")]
    assert lake.project.lineage.root_cause("totals", version=2).failing == ()


def test_openlineage_versions_are_recorded_reads_and_explain_commits(lake):
    pipeline = Pipeline(lake)
    for x in (-1, 1, 1):
        pipeline.night(x)
    later = lake.now() + timedelta(hours=1)
    for written, read in ((0, 1), (2, 0)):
        uses = [at_path(lake, "source", read)], [at_path(lake, "totals", written)]
        lake.project.lineage.ingest(event("j", *uses, at=later, run=str(written)))
    pipeline.condemn()
    assert pipeline.marks() == [(2, 0, "recorded_read")]
    lake.define("not_null: x", name="lonely")
    lake.project.check("lonely")
    coverage = lake.project.lineage.coverage()
    assert (coverage.without_lineage, coverage.datasets[-1].unexplained) == (("lonely",), (1,))
    assert coverage.explained_share == pytest.approx(2 / 6)


def strict(lake):
    """`source` refuses -1 from the start, and has a sound version 0."""
    lake.define("{range: x, min: 0}", name="source")
    lake.define("not_null: x", name="totals")
    lake.ship({"x": [1]}, "source")
    lake.ship({"x": [1]}, "totals")

    def commit(name, x=1):
        time.sleep(0.003)
        lake.write({"x": [x]}, name, mode="overwrite")
        time.sleep(0.003)

    def marks():
        return [(s.version, s.read_version, s.basis) for s in lake.project.lineage.suspects().suspects]

    return commit, marks


def test_a_check_marks_what_read_a_fault_that_has_been_repaired_and_an_append_keeps_it_unsafe(lake):
    commit, marks = strict(lake)
    lake.project.lineage.ingest(event("j", [at_path(lake, "source")], [at_path(lake, "totals")]))
    commit("source", -1)
    lake.project.check("source")
    commit("totals")
    commit("source")
    lake.project.check("source")
    lake.project.check("totals")
    assert marks() == [(1, 1, "time")]
    lake.ship({"x": [2]}, "totals", mode="append")
    state = lake.project.state("totals")
    assert (state.promoted_version, state.safe_to_read) == (2, False)


@pytest.mark.parametrize("version", [None, 1])
def test_a_run_that_outlasts_the_repair_is_marked(lake, version):
    commit, marks = strict(lake)
    uses = [at_path(lake, "source", version)], [at_path(lake, "totals")]
    commit("source", -1)
    lake.project.lineage.ingest(event("j", *uses, at=datetime.now(UTC), run="slow", type="START"))
    commit("source")
    commit("totals")
    lake.project.lineage.ingest(event("j", *uses, at=datetime.now(UTC), run="slow"))
    lake.project.backfill("source")
    assert marks() == [(1, 1, "time")]


def test_a_reported_read_counts_beside_a_gated_one_and_after_the_job_has_changed(lake):
    commit, marks = strict(lake)
    commit("source", -1)
    lake.project.check("source")
    lake.read("source", consumer="totals")
    commit("totals")
    lake.project.lineage.ingest(
        event("j", [at_path(lake, "source", 1)], [at_path(lake, "totals", 1)], at=datetime.now(UTC)),
        event("j", ["elsewhere"], [at_path(lake, "totals")], at=datetime.now(UTC) + timedelta(milliseconds=1)),
    )
    commit("totals")
    lake.project.lineage.blast_radius("source")
    assert marks() == [(1, 1, "recorded_read")]


def test_a_manifest_does_not_remove_the_personal_tag_of_another_producer(lake):
    tags = {"tags": [{"key": "pii", "value": "true", "field": "email"}]}
    lake.project.lineage.ingest(event("j", [table("users", tags=tags)], ["x"]))
    manifest = {
        "metadata": {"dbt_schema_version": "dbt/manifest/v12.json", "generated_at": "2027-01-01T00:00:00Z"},
        "nodes": {"model.p.users": {"name": "users", "columns": {"email": {}}}},
    }
    assert lake.project.lineage.ingest(lake.save("manifest.json", json.dumps(manifest)), namespace="db://h").stored == 1
    assert len(lake.project.lineage.personal_data().columns) == 1


def test_datasets_that_have_shared_a_path_are_still_marked(lake):
    lake.define("{range: x, min: 0}", name="source", source=str(lake.path("totals")))
    lake.write({"x": [1]}, "totals")
    lake.project.check("source")
    commit, marks = strict(lake)
    lake.project.approve("source", **SIGNED)
    lake.project.lineage.ingest(event("j", [at_path(lake, "source")], [at_path(lake, "totals")]))
    commit("source", -1)
    lake.project.check("source")
    commit("totals")
    lake.project.check("totals")
    assert marks() == [(2, 1, "time")]
