from dataclasses import replace
from functools import cache

import pytest

from tests.drills import story
from tests.drills.sites import Drill, Site


@pytest.fixture
def store(request):
    return request.getfixturevalue("postgres_url") if getattr(request, "param", None) == "postgresql" else None


@pytest.fixture
def site(tmp_path, store, monkeypatch):
    return Site.enter(tmp_path, monkeypatch, store)


@pytest.fixture(scope="session")
def rehearse(tmp_path_factory):
    """Once, on SQLite, but from within a test, where the developer's own settings are out of the way."""

    @cache
    def rehearse():
        story.write(original := tmp_path_factory.mktemp("story"))
        with pytest.MonkeyPatch.context() as monkeypatch:
            return Drill(Site.enter(tmp_path_factory.mktemp("rehearsal"), monkeypatch), original).rehearsed()

    return rehearse


@pytest.fixture
def drill(site, rehearse):
    return replace(rehearse(), site=site)
