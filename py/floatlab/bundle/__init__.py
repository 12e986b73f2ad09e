"""Turns `site/` and `apps/` into the static site, and serves it."""
