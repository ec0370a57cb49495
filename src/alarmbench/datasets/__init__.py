"""Data sets on disk: importing, windowing, merging, anonymizing, packing and fetching them."""
