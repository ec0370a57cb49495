"""Typed ground truth, detector output and settings. No I/O."""
