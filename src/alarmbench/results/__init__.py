"""The types of the JSON, and of what scoring and the protocols hand to judging."""
