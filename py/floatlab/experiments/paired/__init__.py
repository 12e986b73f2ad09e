"""Paired timing of a small decoder, with and without its KV cache."""

WARM_UPS, PAIRS = 2, 9
