"""From records to windows, on a grid that starts at the Unix epoch. One module for each kind of record."""
