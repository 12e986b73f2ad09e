"""Timings that readers bring: reading them, and saying what they show."""
