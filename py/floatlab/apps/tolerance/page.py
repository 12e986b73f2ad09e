"""The page: its state, and its sections."""

from floatlab.apps.kit.page import Page
from floatlab.apps.tolerance.calibration import Calibrating
from floatlab.apps.tolerance.pair import OnePair
from floatlab.apps.tolerance.rules import FiveRules
from floatlab.apps.tolerance.runs import OneRun
from floatlab.apps.tolerance.state import ToleranceState


class TolerancePage(Page):
    state_class = ToleranceState
    section_classes = (OnePair, FiveRules, Calibrating, OneRun)
    previewed = ("set",)


PAGE = TolerancePage
