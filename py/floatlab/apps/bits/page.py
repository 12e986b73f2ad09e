"""The page: its state, and its sections."""

from floatlab.apps.bits.block import Block
from floatlab.apps.bits.close_up import CloseUp
from floatlab.apps.bits.exhaustive import ExhaustiveTest
from floatlab.apps.bits.inspector import Inspector
from floatlab.apps.bits.number_line import NumberLine
from floatlab.apps.bits.samples import RandomTests
from floatlab.apps.bits.state import BitsState
from floatlab.apps.bits.steps import Steps
from floatlab.apps.kit.page import Page


class BitsPage(Page):
    state_class = BitsState
    section_classes = (Inspector, Steps, CloseUp, RandomTests, ExhaustiveTest, NumberLine, Block)
    previewed = ("set",)


PAGE = BitsPage
