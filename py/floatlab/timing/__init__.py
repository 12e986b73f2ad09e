"""What `floatlab speedup` and `floatlab timing` make of timings, and the record of a paired run."""

WARM_UPS, PAIRS = 2, 9  # pairs of runs: those that are left out, and by default those that count
DECODE_STEPS = 16  # timed in each run, after the prefill
