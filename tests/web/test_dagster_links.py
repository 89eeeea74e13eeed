import dagster as dg

import dqs_dagster
from demo.daemon import SteppedDaemon
from tests.web.serving import POSITIVE


def test_dagster_and_the_console_link_to_each_other(lake, serve, monkeypatch):
    lake.define(POSITIVE)
    lake.write({"x": [1]})
    http = serve(lake, dagster_url="http://127.0.0.1:3000/")
    monkeypatch.setenv("DQS_CONSOLE_URL", http.url)
    definitions = dqs_dagster.build_definitions()
    checks = definitions.resolve_job_def("dqs_check_t").execute_in_process().get_asset_check_evaluations()
    specs = definitions.resolve_all_asset_specs()
    links = {each.metadata["dqs_console"].url for each in (*checks, *specs) if "dqs_console" in each.metadata}
    assert links == {f"{http.url}/datasets/t", f"{http.url}/datasets/t/versions/0"}
    with dg.instance_for_test(overrides={"telemetry": {"enabled": False}}) as instance:
        SteppedDaemon(definitions, instance).settle()
    assert 'href="http://127.0.0.1:3000/assets/t?view=checks"' in http.get("/datasets/t/versions/0").text
