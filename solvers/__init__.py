"""Market prices to battery schedules to snapshots."""
