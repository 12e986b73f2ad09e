"""bits/: what a format can hold, and that a small function can be tested on every input."""
