"""The page: its state, and its sections."""

from floatlab.apps.hardware.detective import Detective
from floatlab.apps.hardware.fused import FusedMultiplyAdd
from floatlab.apps.hardware.lanes import Lanes
from floatlab.apps.hardware.records import Records
from floatlab.apps.hardware.state import HardwareState
from floatlab.apps.hardware.tensor_cores import TensorCores
from floatlab.apps.kit.page import Page


class HardwarePage(Page):
    state_class = HardwareState
    section_classes = (Lanes, FusedMultiplyAdd, TensorCores, Detective, Records)


PAGE = HardwarePage
