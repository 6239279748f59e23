telemetry:
  enabled: false
nux:
  enabled: false
# Without a limit, months of ticks that found nothing would pile up.
retention:
  sensor:
    purge_after_days:
      skipped: 2
run_monitoring:
  enabled: true
# Steps report through Dagster's event log. Capturing their output as well would hide `run`'s progress.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
