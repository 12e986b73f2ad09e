"""Where the right answer of a test comes from, and what each such source cannot see."""
