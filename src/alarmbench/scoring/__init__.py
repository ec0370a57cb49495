"""The one scoring engine. `engine.measure` runs these stages, and hands numbers to judging:

windows -> labels -> figures -> diagnostics
"""
