"""Annotations from each tool that records what happened. `files.read_annotations` tells them apart."""
