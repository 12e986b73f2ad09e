"""sampling/: latency is a distribution; what a percentile and a speedup need."""

from floatlab.apps.kit.page import Page
from floatlab.apps.kit.state import State
from floatlab.apps.sampling.speedup import SpeedupLab
from floatlab.apps.sampling.tails import Tails
from floatlab.apps.sampling.tokens import Tokens


class SamplingPage(SpeedupLab, Tails, Tokens):
    pass


class Chapter(State):
    state_class = SamplingPage


class Chapter(Page):
    state_class = Chapter


PAGE = Chapter
