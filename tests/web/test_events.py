"""OpenLineage events over HTTP, and the questions that they answer."""

import gzip
import json
import uuid
from datetime import UTC, datetime

import pytest
import requests
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState

from tests.lineage.events import edges, event
from tests.lineage.test_marking import read_a_bad_version
from tests.lineage.test_questions import at_path
from tests.web.serving import SIGNED, Caller, token_for

GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize("packing", [{}, {"compression": "gzip"}], ids=["plain", "gzip"])
def test_the_official_client_needs_only_the_address(lake, serve, packing):
    token, http, id = token_for(lake, "airflow", "write"), serve(lake), str(uuid.uuid4())
    transport = {"type": "http", "url": http.url, "auth": {"type": "api_key", "apiKey": token}, **packing}
    OpenLineageClient(config={"transport": transport}).emit(
        RunEvent(
            eventType=RunState.COMPLETE,
            eventTime=datetime.now(UTC).isoformat(),
            run=Run(id),
            job=Job("jobs", "load"),
            inputs=[InputDataset("db://h", "raw")],
            outputs=[OutputDataset("db://h", "clean")],
        )
    )
    assert edges(lake.project.lineage) == ["raw>clean"]
    http = Caller(http.url, token)
    assert http.ask("lineage", name="clean", direction="upstream")["nodes"] == {"db://h/clean": 0, "db://h/raw": 1}
    assert [each["name"] for each in http.ask("lineage/impact", name="raw")["items"]] == ["db://h/clean"]
    (run,) = http.ask("lineage/runs", name="clean")["items"]
    assert http.ask(f"lineage/runs/{id}")["items"] == [run]


def test_a_malformed_event_is_no_success_and_loses_no_other(lake, http):
    reply = http.post("lineage", json=[event("j", ["a"], ["b"]), {"job": 1}], status=422)
    assert "1 of 2 events were set aside" in reply.json()["error"]
    assert edges(lake.project.lineage) == ["a>b"]
    for body in (b"", b"{", b"\xff", b"[" * 100_000, b"7"):
        assert 400 <= requests.post(f"{http.url}/api/v1/lineage", data=body).status_code < 500


def test_the_limit_is_on_the_unpacked_body(lake, http):
    largest = json.dumps(event("j", ["a"], ["b"])).encode().ljust(10_000_000)
    halves = gzip.compress(largest[:5_000_000]) + gzip.compress(largest[5_000_000:] + b" ")
    for options in ({"data": largest + b" "}, {"data": iter([largest, b" "])}, {"data": halves, "headers": GZIP}):
        assert "10 MB" in http.post("lineage", status=413, **options).json()["error"]
    assert "gzip" in http.post("lineage", gzip.compress(largest)[:-9], headers=GZIP, status=400).json()["error"]
    http.post("lineage", b"{}", headers={"Content-Encoding": "br"}, status=415)
    assert edges(lake.project.lineage) == []
    http.post("lineage", gzip.compress(largest), headers=GZIP, status=201)
    assert edges(lake.project.lineage) == ["a>b"]


def test_a_flood_is_told_to_wait_and_holds_up_no_other_sender(lake, serve):
    url = serve(lake, events_per_second=0.001).url
    flooder, other = (Caller(url, token_for(lake, name, "write")) for name in ("flooder", "other"))
    flooder.post("lineage", json=[event("j", ["x"], ["y"])] * 2, status=413)
    flooder.post("lineage", json=event("j", ["a"], ["b"]))
    assert int(flooder.post("lineage", json=event("k", ["b"], ["c"]), status=429).headers["Retry-After"]) > 0
    other.post("lineage", json=event("l", ["d"], ["e"]))
    assert edges(lake.project.lineage) == ["a>b", "d>e"]


def test_an_event_marks_suspects_and_a_person_clears_them(lake, http):
    read_a_bad_version(lake)
    http.post("lineage", json=event("j", [at_path(lake, "source")], [at_path(lake, "totals")]))
    assert [each["version"] for each in http.ask("datasets/totals/suspects")["items"]] == [1]
    assert http.ask("datasets/totals/state")["suspect_versions"] == [1]
    http.tell("datasets/totals/suspects/clearance", versions=[1], **SIGNED)
    assert http.ask("datasets/totals/state")["suspect_versions"] == []
