"""Percentiles, intervals and paired timing."""
