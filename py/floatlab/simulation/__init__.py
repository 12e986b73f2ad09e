"""Runs an ordinary NumPy function in a chosen arithmetic, and traces its errors."""
