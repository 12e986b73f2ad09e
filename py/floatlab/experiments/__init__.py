"""What only one chapter computes."""
