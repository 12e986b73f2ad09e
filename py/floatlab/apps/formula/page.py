"""The page: its state, and its sections."""

from floatlab.apps.formula.advice import Advising
from floatlab.apps.formula.choices import Choices
from floatlab.apps.formula.lab import Lab
from floatlab.apps.formula.state import FormulaState
from floatlab.apps.kit.page import Page


class FormulaPage(Page):
    state_class = FormulaState
    section_classes = (Choices, Lab, Advising)
    previewed = ("set",)


PAGE = FormulaPage
