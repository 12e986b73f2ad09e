"""Formats, rounding, summation orders and closeness rules, for NumPy and CuPy arrays."""
