"""Compares two outputs: how far apart they are, why, and whether that is rounding.

`measure/` gathers numbers, `findings/` turns them into evidence, `verdict.py` weighs the evidence,
and `words/` formats it as sentences.
"""
