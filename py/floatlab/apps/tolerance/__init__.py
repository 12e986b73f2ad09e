"""tolerance/: what "equal" means, and how to choose rtol and atol from evidence."""
