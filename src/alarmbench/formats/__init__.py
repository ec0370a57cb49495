"""Readers of outside formats. Each ends in `model` types."""
