"""Each kind of source has a `Lake` that writes it, given by the fixture `<kind>_lake`."""

import pytest

from tests.dagster_integration.conftest import deploy, instance  # noqa: F401

WITH_A_PAST = ["delta"]
WITHOUT_A_PAST = []


@pytest.fixture
def delta_lake(lake):
    return lake


@pytest.fixture(params=WITH_A_PAST + WITHOUT_A_PAST)
def source(request):
    return request.getfixturevalue(f"{request.param}_lake")


@pytest.fixture(params=WITH_A_PAST)
def versioned(request):
    return request.getfixturevalue(f"{request.param}_lake")
