"""What `tune` concludes from its search."""
