"""Counts that explain a figure. Judging decides whether they call for a finding."""
