"""Findings: plain sentences on what makes a figure hollow, each with what to do about it."""
