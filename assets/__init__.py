"""Dagster assets and checks, with the settings and steps behind them."""
