"""The work behind each asset. Nothing here imports Dagster."""
