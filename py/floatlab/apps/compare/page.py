"""compare/: the workbench for the reader's own outputs."""

from floatlab.apps.compare.results import ComparePage
from floatlab.apps.kit.page import Page


class Chapter(Page):
    state_class = ComparePage
    previewed = ("sample",)


PAGE = Chapter
