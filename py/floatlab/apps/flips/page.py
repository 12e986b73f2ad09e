"""flips/: a tiny error can change a token; how to compare two models fairly."""

from floatlab.apps.flips.forced import TeacherForcing
from floatlab.apps.flips.free import FreeRunning
from floatlab.apps.flips.near_tie import NearTieSection
from floatlab.apps.flips.settings import Settings
from floatlab.apps.flips.state import FlipsState
from floatlab.apps.flips.traps import Traps
from floatlab.apps.kit.page import Page


class FlipsPage(Page):
    state_class = FlipsState
    # Slow figures are drawn in this order.
    section_classes = (NearTieSection, Traps, Settings, FreeRunning, TeacherForcing)


PAGE = FlipsPage
