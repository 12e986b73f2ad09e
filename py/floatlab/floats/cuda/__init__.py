"""GPU kernels, written by running the shared formulas on symbols."""
