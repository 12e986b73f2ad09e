"""Findings and figures as sentences. Nothing here decides anything."""
