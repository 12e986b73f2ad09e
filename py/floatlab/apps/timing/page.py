"""timing/: how to time two implementations so that the ratio can be audited."""

from floatlab.apps.kit.page import Page
from floatlab.apps.timing.hazards import Hazards
from floatlab.apps.timing.lab import Lab


class TimingPage(Hazards, Lab):
    pass


class Chapter(Page):
    state_class = TimingPage


PAGE = Chapter
