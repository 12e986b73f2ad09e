"""sampling/: latency is a distribution; what a percentile and a speedup need."""

from floatlab.apps.sampling.speedup import SpeedupLab
from floatlab.apps.sampling.tails import Tails
from floatlab.apps.sampling.tokens import Tokens


class SamplingPage(SpeedupLab, Tails, Tokens):
    pass


PAGE = SamplingPage
