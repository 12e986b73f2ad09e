"""order/: the order of the additions, and the precision, change the sum."""

from floatlab.apps.order.evidence import Evidence
from floatlab.apps.order.lab import Lab


class OrderPage(Evidence, Lab):
    pass


PAGE = OrderPage
