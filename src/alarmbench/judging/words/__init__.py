"""The report in its reader's words: the decision, then the evidence in counts, then how sure it is."""
