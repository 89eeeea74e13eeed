"""Sends alerts from Dagster's daemon."""

from collections.abc import Sequence

import dagster as dg

from dqs_dagster.resource import DqsResource
from dqs_dagster.translator import Guarded


def build_alert_sensors(resource: DqsResource, datasets: Sequence[Guarded]) -> list[dg.SensorDefinition]:
    return []
