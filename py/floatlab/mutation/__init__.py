"""Planted bugs, five styles of test, and the table of which catches which."""
