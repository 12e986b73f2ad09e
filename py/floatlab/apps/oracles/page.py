"""oracles/: a reference must be independent, and what to do when there is none."""

from floatlab.apps.kit.page import Page
from floatlab.apps.oracles.decoding import Decoders
from floatlab.apps.oracles.ladder import Ladder
from floatlab.apps.oracles.pairing import Pairing
from floatlab.apps.oracles.relations import Relations
from floatlab.apps.oracles.selection import Selection
from floatlab.apps.oracles.small_programs import SmallPrograms
from floatlab.apps.oracles.state import OraclesState


class OraclesPage(Page):
    state_class = OraclesState
    section_classes = (Decoders, SmallPrograms, Relations, Selection, Ladder, Pairing)


PAGE = OraclesPage
