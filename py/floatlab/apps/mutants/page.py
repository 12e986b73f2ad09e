"""mutants/: a test is worth what it catches."""

from floatlab.apps.mutants.editor import Editor
from floatlab.apps.mutants.quiz import Quiz
from floatlab.apps.mutants.table import Table


class MutantsPage(Editor, Table, Quiz):
    pass


PAGE = MutantsPage
