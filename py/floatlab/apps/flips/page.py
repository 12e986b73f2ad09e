"""flips/: a tiny error can change a token; how to compare two models fairly."""

from floatlab.apps.flips.lessons import Lessons
from floatlab.apps.flips.results import Results


class FlipsPage(Results, Lessons):
    pass


PAGE = FlipsPage
