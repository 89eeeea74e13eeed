"""`DQS_DRILLS=long` chooses the long set. It is read on import, since each test starts with no DQS settings."""

import os

import pytest

LONG = os.environ.get("DQS_DRILLS") == "long"
MARKS = [pytest.mark.slow, pytest.mark.timeout(3600 if LONG else 600)]


def times(quick, long):
    return long if LONG else quick


def on_stores(quick):
    return pytest.mark.parametrize("store", times([quick], ["sqlite", "postgresql"]), indirect=True)


def long_only(test):
    """Left out of the quick set, and not skipped, since in CI a skip fails."""
    test.__test__ = LONG
    return test
