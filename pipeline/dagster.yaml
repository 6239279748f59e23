telemetry:
  enabled: false
nux:
  enabled: false
# Without a limit, months of ticks that found nothing would pile up.
retention:
  sensor:
    purge_after_days:
      skipped: 2
# A run lost in a reboot would hold its place in the queue for ever. Batches can take a day each.
run_monitoring:
  enabled: true
  max_runtime_seconds: 604800
# The UI still gets every event. This keeps them out of the terminal that runs it.
python_logs:
  python_log_level: INFO
