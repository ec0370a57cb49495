"""Prometheus: its HTTP API, its query results and its rule files."""
