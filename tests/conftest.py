import os
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import postgres
from tests.support import Lake

ROOT = Path(__file__).parent.parent
CORPORA = Path(os.environ.get("DQS_CORPORA", ROOT.parent / "shared" / "corpora")).absolute()

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything that a test needs is installed, so a skip hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("DQS_") or name == "DAGSTER_HOME"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


@pytest.fixture(scope="session")
def postgres_server():
    if not (programs := postgres.find_programs()):
        pytest.skip("PostgreSQL's server programs are not installed")
    with postgres.running_server(programs) as url:
        yield url


@pytest.fixture
def postgres_url(postgres_server):
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{postgres_server}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def stored(request, tmp_path):
    """A lake on each kind of store: the tests that use it are the stores' shared behaviour suite."""
    if request.param == "sqlite":
        return Lake(tmp_path, f"sqlite:///{tmp_path}/store.sqlite")
    return Lake(tmp_path, request.getfixturevalue("postgres_url"))


@pytest.fixture
def corpora():
    if not CORPORA.is_dir():
        pytest.skip("the corpora are absent; name their folder in DQS_CORPORA")
    return CORPORA
