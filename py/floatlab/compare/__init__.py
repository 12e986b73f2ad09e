"""Two outputs, side by side: how far apart they are, why, and whether that is rounding."""
