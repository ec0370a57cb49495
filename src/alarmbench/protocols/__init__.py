"""What is fitted on what, and where it runs. A cell is one detector on one signal at one window size."""
