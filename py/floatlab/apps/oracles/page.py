"""oracles/: a reference must be independent, and what to do when there is none."""

from floatlab.apps.kit.page import Page
from floatlab.apps.kit.state import State
from floatlab.apps.oracles.agreement import Agreement
from floatlab.apps.oracles.ladder import Ladder
from floatlab.apps.oracles.relations import Relations
from floatlab.apps.oracles.selection import Selection


class OraclesPage(Ladder, Selection, Relations, Agreement):
    pass


class Chapter(State):
    state_class = OraclesPage


class Chapter(Page):
    state_class = Chapter


PAGE = Chapter
