import math
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from floatlab.floats.text import brief, in_full, parse_exact, parse_number, parse_numbers, show
from oracle import assert_same_bits


@pytest.mark.parametrize(
    "text",
    [
        "1e8,1,-1e8,0.5",
        "1e8, 1; -1e8\r\n\r\n.5,\n",
        '"1e8","1","-1e8","0.5"',
        "[1E+8 1. -1e8\t+0.5]",
        "(1e8，1，−1e8，０.５)",
        "\ufeff[[100_000_000, 0x1p0], [-1e8, 0X.8P0]]",
    ],
)
def test_lists_as_people_type_them(text):
    assert parse_numbers(text).tolist() == [1e8, 1, -1e8, 0.5]


def test_special_values_and_plain_integer_lists():
    assert_same_bits(parse_numbers("Inf -∞ NaN -0"), [math.inf, -math.inf, math.nan, -0.0])
    assert parse_numbers("1,200,3;4 5").tolist() == [1, 200, 3, 4, 5]
    assert parse_numbers("100,200,300").tolist() == [100, 200, 300]
    assert parse_numbers("  ").tolist() == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1, two, 3", "'two' is not a number"),
        ("10²", "'10²' is not a number"),
        ("abc", "'abc' is not a number"),
        ("1 - 2", "'-' is not a number"),
        ("1e400", "'1e400' is too large"),
        ("0x1p9999", "too large"),
        ("0.01e-400", "too small"),
        ("1 16,777,216", "'16,777,216' could be one"),
        ("1 000", "'1 000' could be one"),
        ("1.5,(2.25),3", "could be negative"),
        ("1,000,000", "'1,000,000' could be one number or several"),
        ("1,5 2,25 3", "'1,5' could be one number or several"),
        pytest.param("1 " * 1_000_001, "more than 1,000,000 terms", id="too many"),
    ],
)
def test_anything_else_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        parse_numbers(text)


def test_a_million_terms_are_accepted():
    assert len(parse_numbers("1 " * 1_000_000)) == 1_000_000


def test_exact_parsing_keeps_every_digit():
    assert parse_exact("0.1") == Fraction(1, 10)
    assert parse_exact("-0x1.00000000000000001p4") == -16 - Fraction(1, 16**16)
    assert parse_exact("0e-999999999") == 0


@given(st.floats(allow_nan=False))
def test_shown_numbers_read_back_and_full_ones_are_exact(value):
    assert_same_bits(parse_number(show(value)), value)
    assert Decimal(in_full(value)) == Decimal(value)


def test_brief_numbers_reach_beyond_float64():
    assert brief(Fraction(0.1) + Fraction(0.2), 17) == "0.30000000000000002"
    assert [brief(1.23456e-7), brief(1e8), brief(Fraction(2 * 10**400))] == [
        "1.23e-7",
        "1e8",
        "2e400",
    ]
