"""mutants/: a test is worth what it catches."""

from floatlab.apps.kit.page import Page
from floatlab.apps.mutants.all_mutants import AllMutants
from floatlab.apps.mutants.bugs import Bugs
from floatlab.apps.mutants.editor import Editor
from floatlab.apps.mutants.explanation import Explanation
from floatlab.apps.mutants.quiz import Quiz
from floatlab.apps.mutants.state import MutantsState
from floatlab.apps.mutants.table import MutationTable
from floatlab.apps.mutants.tolerance_map import ToleranceMap


class MutantsPage(Page):
    state_class = MutantsState
    section_classes = (Quiz, MutationTable, Explanation, Bugs, ToleranceMap, AllMutants, Editor)


PAGE = MutantsPage
