"""Drawings. Each takes results from the library and gives markup."""
