"""Paired timing of a small decoder, with and without its KV cache."""
