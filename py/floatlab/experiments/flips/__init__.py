"""Runs two versions of the model on one text, to see which tokens flip and what metrics show."""
