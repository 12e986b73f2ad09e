"""scoring/: reading a decision from logprobs, and how that reader goes wrong."""
