"""What the pages say, without a browser."""

import re

from tests.lineage.events import columns, event, table
from tests.web.serving import POSITIVE, SIGNED


def test_an_empty_site_says_what_to_do(http):
    assert "<code>dqs init PATH</code>" in http.get("/").text
    for path in ("/lineage", "/quarantine", "/debt", "/audit?verify=true", "/new", "/datasets/new/definition"):
        assert "<h1>" in http.get(path).text
    assert "<html" in http.get("/datasets/nothing", status=404).text


def test_what_is_not_known_never_looks_healthy(lake, http):
    for name, rules in (("stale", [POSITIVE]), ("fine", [POSITIVE]), ("bare", [])):
        lake.define(*rules, name=name, stale_after="1h" if name == "stale" else "1d")
        lake.ship({"x": [1]}, name)
    lake.define(POSITIVE, name="unchecked")
    lake.advance(hours=2)
    rows = re.findall(r'<tr class="(vouched|doubted)">.*?/datasets/(\w+)(.*?)</tr>', http.get("/").text, re.DOTALL)
    assert [(name, look, "100" in cells, ">yes<" in cells) for look, name, cells in rows] == [
        ("stale", "doubted", False, False),
        ("unchecked", "doubted", False, False),
        ("bare", "doubted", False, False),
        ("fine", "vouched", True, True),
    ]


def test_a_version_that_only_a_waiver_lets_through_says_so(blocked, http):
    pages = "/", "/datasets/t"
    assert not any("by waiver" in http.get(page).text for page in pages)
    blocked.project.override("t", 1, expires="2h", **SIGNED)
    assert all("by waiver" in http.get(page).text for page in pages)


def test_no_page_or_metric_looks_healthier_than_the_state(lake, http):
    lake.define(POSITIVE, stale_after="1h")
    lake.write({"x": [1]})
    lake.project.check("t")
    assert all("not safe to read" in http.get(page).text for page in ("/lineage", "/lineage?name=t"))
    assert 'dqs_dataset_score{dataset="t"} 100' in http.get("/metrics").text
    lake.advance(hours=2)
    assert 'dqs_dataset_score{dataset="t"}' not in http.get("/metrics").text
    assert re.findall("<dt>Score</dt><dd>(.*?)</dd>", http.get("/datasets/t").text) == ["-", "-"]


def test_the_grid_goes_back_through_a_long_history(lake, http):
    lake.define(POSITIVE)
    for version in range(35):
        lake.overwrite({"x": [-1 if 1 <= version <= 4 else 1]})
    lake.project.backfill("t")
    newer, older = (http.get(f"/datasets/t{query}").text for query in ("", "?before=3"))
    for page, versions, failures in ((newer, range(3, 35), 2), (older, range(3), 2)):
        assert list(map(int, re.findall(r'aria-label="Version (\d+)"', page))) == list(versions)
        assert (page.count('aria-label="failed"'), 'aria-label="Window: versions 1 to 4"' in page) == (failures, True)


def test_a_large_graph_draws_what_is_amiss_and_lists_the_rest(blocked, http):
    ours = {"namespace": "file", "name": str(blocked.path())}
    wide = [table(f"mart_{number:03}", **columns(total="raw.amount")) for number in range(300)]
    http.post(
        "lineage", json=[event("j", ["raw"], wide), event("k", ["raw"], ["stage"]), event("l", ["stage"], [ours])]
    )
    page = http.get("/lineage?name=raw").text
    drawing = re.search("<svg.*</svg>", page, re.DOTALL)[0]
    assert ("stage" in drawing, "bad" in drawing, "291 more" in drawing) == (True, True, True)
    assert "mart_299" in http.get("/lineage?name=raw&page=7").text
    assert "mart_000.total" in http.get("/lineage?name=raw&column=amount").text


def test_the_forms_of_waivers_and_quarantine_act(blocked, http):
    assert "debt" in http.submit("/datasets/t/override", version=1, expires="2h", **SIGNED).text
    (debt,) = blocked.project.debt().items
    http.submit(f"/debt/{debt.id}/revoke", **SIGNED)
    http.submit(f"/debt/{debt.id}/close", **SIGNED)
    assert (blocked.project.debt().items, blocked.project.state("t").promoted_version) == ((), 0)

    blocked.define("{range: x, min: 0, action: quarantine}", name="q")
    blocked.ship({"x": [1] * 200 + [-1]}, "q")
    ids = re.findall('name="id" value="(.*?)"', http.get("/datasets/q/quarantine").text)
    http.post(
        "/datasets/q/quarantine", {"form_key": http.cookies["dqs_form"], "status": "acknowledged", "id": ids, **SIGNED}
    )
    assert [row["status"] for row in http.ask("datasets/q/quarantine")["items"]] == ["acknowledged"]
