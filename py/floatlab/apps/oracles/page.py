"""oracles/: a reference must be independent, and what to do when there is none."""

from floatlab.apps.oracles.agreement import Agreement
from floatlab.apps.oracles.ladder import Ladder
from floatlab.apps.oracles.relations import Relations
from floatlab.apps.oracles.selection import Selection


class OraclesPage(Ladder, Selection, Relations, Agreement):
    pass


PAGE = OraclesPage
