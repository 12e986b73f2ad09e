"""Formats findings and figures as sentences."""
