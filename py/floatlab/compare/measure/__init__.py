"""Numbers about a pair of tensors. Nothing here decides or words anything."""
