"""Measurements of a pair of tensors. Findings and sentences are made elsewhere."""
