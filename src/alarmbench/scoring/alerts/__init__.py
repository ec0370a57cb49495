"""The account by incidents and alerts. It works on spans, so its cost follows the number of alerts.

firings -> matching -> account, with luck beside it; stretches tally the noise for tests
"""
