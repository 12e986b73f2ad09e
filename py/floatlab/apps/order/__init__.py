"""order/: the order of the additions, and the precision, change the sum."""
