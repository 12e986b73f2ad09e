"""timing/: how to time two implementations so that the ratio can be audited."""
