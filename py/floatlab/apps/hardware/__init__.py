"""hardware/: which order real libraries and GPUs use, and how to find that out."""
