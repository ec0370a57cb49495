"""What follows from the record of a benchmark run."""
