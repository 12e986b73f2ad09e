"""A formula as text: its inputs, the digits that each line loses, and its error over a sweep."""
