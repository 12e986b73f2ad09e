"""sampling/: latency is a distribution; what a percentile and a speedup need."""
