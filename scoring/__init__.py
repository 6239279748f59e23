"""Suites, the reading of replies, and statistics."""
