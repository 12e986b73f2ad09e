"""Timings that readers bring: matching them, and saying what they show."""
