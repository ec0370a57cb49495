"""The public functions: resolve the inputs, call the engine, hand back a report."""
