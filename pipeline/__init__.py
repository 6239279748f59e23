"""Ways in: Dagster definitions, jobs, schedules, sensors and the command line."""
