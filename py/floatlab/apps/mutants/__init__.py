"""mutants/: a test is worth what it catches."""
