# Instance settings. Copy the `concurrency` and `run_monitoring` blocks into your own dagster.yaml.

# History never delays the present: live runs go first, and backfills hold one slot at most.
concurrency:
  runs:
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - key: dqs/lane
        value: backfill
        limit: 1

# Ends a run whose process was killed, which would otherwise hold its slot for ever.
run_monitoring:
  enabled: true

telemetry:
  enabled: false

nux:
  enabled: false
