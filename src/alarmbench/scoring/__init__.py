"""The one scoring engine. `engine.evaluate` runs these stages and returns plain `results`:

windows -> labels -> figures -> findings, conformance, conclusion
"""
