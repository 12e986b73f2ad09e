"""Two outputs, side by side: how far apart they are, why, and whether that is rounding.

`measure/` gathers numbers, `findings/` turns them into data that bears on the question,
`verdict.py` weighs that, and `words/` says it.
"""
