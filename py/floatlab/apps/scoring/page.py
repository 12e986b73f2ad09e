"""The page: its state, and its sections."""

from floatlab.apps.kit.page import Page
from floatlab.apps.scoring.judge import Judge
from floatlab.apps.scoring.lab import Lab
from floatlab.apps.scoring.load import Queue
from floatlab.apps.scoring.mutation import Mutation
from floatlab.apps.scoring.state import ScoringState


class ScoringPage(Page):
    state_class = ScoringState
    section_classes = (Lab, Mutation, Judge, Queue)
    previewed = ("set",)


PAGE = ScoringPage
