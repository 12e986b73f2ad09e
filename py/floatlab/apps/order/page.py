"""The page: its state, and its sections."""

from floatlab.apps.kit.page import Page
from floatlab.apps.order.evidence import Evidence
from floatlab.apps.order.lab import Lab
from floatlab.apps.order.state import OrderState


class OrderPage(Page):
    state_class = OrderState
    section_classes = (Lab, Evidence)
    previewed = ("set", "format")


PAGE = OrderPage
