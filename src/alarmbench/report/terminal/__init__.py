"""Summaries for the terminal, one for each kind of report."""
