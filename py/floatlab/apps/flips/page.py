"""flips/: a tiny error can change a token; how to compare two models fairly."""

from floatlab.apps.flips.lessons import Lessons
from floatlab.apps.flips.results import Results
from floatlab.apps.kit.page import Page


class FlipsPage(Results, Lessons):
    pass


class Chapter(Page):
    state_class = FlipsPage


PAGE = Chapter
