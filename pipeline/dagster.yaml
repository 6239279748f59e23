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
