"""compare/: the workbench for the reader's own outputs."""

from floatlab.apps.compare.downloads import Downloads
from floatlab.apps.compare.explorer import Explorer
from floatlab.apps.compare.inputs import Inputs
from floatlab.apps.compare.results import Results
from floatlab.apps.compare.state import CompareState
from floatlab.apps.kit.page import Page


class ComparePage(Page):
    state_class = CompareState
    section_classes = (Inputs, Results, Explorer, Downloads)
    previewed = ("sample",)


PAGE = ComparePage
