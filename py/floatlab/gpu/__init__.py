"""`floatlab gpu`: the same-bits promise, what a GPU does when left alone, and its speed."""
