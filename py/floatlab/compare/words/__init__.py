"""Findings and reports as sentences and tables. Nothing here decides anything."""
