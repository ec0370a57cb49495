"""One module for each format. Each passes records to an `Intake`, and returns what it knows of them."""
