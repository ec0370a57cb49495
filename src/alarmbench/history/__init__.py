"""The labelled history: annotations and their revisions in one SQLite file, and their events."""
