"""The tags on DQS's runs. The lanes are kept apart by the limits in `dagster.yaml`."""

DATASET = "dqs/dataset"
VERSION = "dqs/version"
VERSIONS = "dqs/versions"
TRIGGER = "dqs/trigger"
LANE = "dqs/lane"
PARTITION = "dagster/partition"
MAX_RUNTIME = "dagster/max_runtime"

MIRROR = "mirror"
LIVE = {LANE: "live", "dagster/priority": "10"}
BACKFILL = {LANE: "backfill", "dagster/priority": "-10"}
