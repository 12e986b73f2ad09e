"""Two ways to pair value heads with fewer key heads. The weights' layout says which is right."""


def pairings(value_heads: int, key_heads: int) -> tuple[list[int], list[int]]:
    """Each value head's key head: with neighbours sharing one, and with the keys taken in turn."""
    group = value_heads // key_heads
    return [h // group for h in range(value_heads)], [h % key_heads for h in range(value_heads)]


def blind_heads(value_heads: int, key_heads: int) -> list[int]:
    """The value heads on which both pairings agree, so that no test of them tells the two apart."""
    grouped, in_turn = pairings(value_heads, key_heads)
    return [h for h in range(value_heads) if grouped[h] == in_turn[h]]
