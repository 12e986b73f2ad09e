"""Reading a decision from `top_logprobs`, and how that goes wrong."""
