"""Intervals and tests, as pure functions of per-case counts. The case is always the unit."""
