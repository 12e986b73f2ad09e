"""The page: its state, and its sections."""

from floatlab.apps.kit.page import Page
from floatlab.apps.timing.hazards import Hazards
from floatlab.apps.timing.lab import Lab
from floatlab.apps.timing.records import Records
from floatlab.apps.timing.state import TimingState


class TimingPage(Page):
    state_class = TimingState
    section_classes = (Lab, Hazards, Records)


PAGE = TimingPage
