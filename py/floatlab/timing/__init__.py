"""The analysis behind `floatlab speedup` and `floatlab timing`, and the paired run's record."""

WARM_UPS, PAIRS = 2, 9  # pairs of runs: those that are left out, and by default those that count
DECODE_STEPS = 16  # timed in each run, after the prefill
