"""Concludes once, when all facts are in: findings, tests, verdicts, gates, conformance and the words."""
