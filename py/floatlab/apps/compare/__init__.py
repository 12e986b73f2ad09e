"""compare/: the workbench for the reader's own outputs."""
