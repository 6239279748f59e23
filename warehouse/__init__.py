"""Parquet tables, DuckDB views, the audit log and the report."""
