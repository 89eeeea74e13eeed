# Instance settings. Copy the `concurrency` block into your own dagster.yaml.

# History never delays the present: live runs go first, and backfills hold one slot at most.
concurrency:
  runs:
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - key: dqs/lane
        value: backfill
        limit: 1

telemetry:
  enabled: false

nux:
  enabled: false
