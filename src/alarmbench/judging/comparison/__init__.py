"""Is one detector better than another? Paired differences on one evaluated set (draft §4.4)."""
