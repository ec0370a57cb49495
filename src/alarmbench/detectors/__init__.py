"""Detectors: fitted on normal windows, then asked to score any. Only the supervised one sees a label."""
