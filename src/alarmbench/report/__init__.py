"""Renders results for a terminal, a browser and a pull request. Computes nothing."""
