"""flips/: a tiny error can change a token; how to compare two models fairly."""

from floatlab.apps.flips.lessons import Lessons
from floatlab.apps.flips.versions import Versions


class FlipsPage(Versions, Lessons):
    pass


PAGE = FlipsPage
