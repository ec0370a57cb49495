"""The search for a rule's threshold, `for` and `keep_firing_for`. It hands on figures, not advice."""
