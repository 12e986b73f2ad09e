"""flips/: a tiny error can change a token; how to compare two models fairly."""
