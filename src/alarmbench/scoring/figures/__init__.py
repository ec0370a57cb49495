"""From labelled windows and decisions to figures with intervals."""
