"""compare/: the workbench for the reader's own outputs."""

from floatlab.apps.compare.results import ComparePage

PAGE = ComparePage
