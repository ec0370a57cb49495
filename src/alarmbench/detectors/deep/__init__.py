"""The neural detectors, in JAX. Each network is a few pure functions, and `training` runs them all."""
