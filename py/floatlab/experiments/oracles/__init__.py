"""Test oracles, and the bugs that each kind cannot detect."""
