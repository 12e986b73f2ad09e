"""scoring/: reading a decision from logprobs, and how that reader goes wrong."""

from floatlab.apps.scoring.judge import Judge
from floatlab.apps.scoring.lab import Lab
from floatlab.apps.scoring.load import Queue
from floatlab.apps.scoring.mutation import Mutation


class ScoringPage(Queue, Judge, Mutation, Lab):
    previewed = ("set",)


PAGE = ScoringPage
