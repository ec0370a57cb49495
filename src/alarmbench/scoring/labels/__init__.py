"""From ground truth to the evaluated set, with its blocks and folds."""
