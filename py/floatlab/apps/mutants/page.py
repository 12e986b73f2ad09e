"""mutants/: a test is worth what it catches."""

from floatlab.apps.kit.page import Page
from floatlab.apps.kit.state import State
from floatlab.apps.mutants.editor import Editor
from floatlab.apps.mutants.quiz import Quiz
from floatlab.apps.mutants.table import Table


class MutantsPage(Editor, Table, Quiz):
    pass


class Chapter(State):
    state_class = MutantsPage


class Chapter(Page):
    state_class = Chapter


PAGE = Chapter
