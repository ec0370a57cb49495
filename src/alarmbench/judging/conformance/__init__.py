"""A row for each MUST and SHOULD of the draft's §3 to §6, worked out from the evaluation."""
