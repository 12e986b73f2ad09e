"""`floatlab gpu`: checks a GPU's bits against the CPU's, observes CuPy, and times both."""
