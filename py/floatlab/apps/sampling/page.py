"""The page: its state, and its sections."""

from floatlab.apps.kit.page import Page
from floatlab.apps.sampling.speedup import SpeedupLab
from floatlab.apps.sampling.state import SamplingState
from floatlab.apps.sampling.tails import Tails
from floatlab.apps.sampling.tasks import Tasks
from floatlab.apps.sampling.tokens import Tokens


class SamplingPage(Page):
    state_class = SamplingState
    section_classes = (Tokens, Tails, Tasks, SpeedupLab)


PAGE = SamplingPage
