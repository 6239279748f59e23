"""Suites that users define with a folder, settings and an optional Python hook."""
