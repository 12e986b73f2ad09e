"""scoring/: reading a decision from logprobs, and how that reader goes wrong."""

from floatlab.apps.kit.page import Page
from floatlab.apps.kit.state import State
from floatlab.apps.scoring.judge import Judge
from floatlab.apps.scoring.lab import Lab
from floatlab.apps.scoring.load import Queue
from floatlab.apps.scoring.mutation import Mutation


class ScoringPage(Queue, Judge, Mutation, Lab):
    previewed = ("set",)


class Chapter(State):
    state_class = ScoringPage
    previewed = ("set",)


class Chapter(Page):
    state_class = Chapter
    previewed = ("set",)


PAGE = Chapter
