"""oracles/: a reference must be independent, and what to do when there is none."""
