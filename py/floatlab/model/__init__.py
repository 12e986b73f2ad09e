"""A 48-layer decoder small enough to read, and an independent reference for it."""
