import struct

import pytest

import mode_oracle
import oracle
from floatlab.errors import InputError
from floatlab.experiments.inspector import read_typed, stepped, store
from floatlab.floats.formats import FP16, MORE_FORMATS, format_named


@pytest.mark.parametrize(("digits", "code"), [("3F808000", ">f"), ("400921FB54442D18", ">d")])
def test_eight_or_sixteen_hexadecimal_digits_are_a_floats_bits(digits, code):
    assert read_typed(f" 0x{digits}").number == struct.unpack(code, bytes.fromhex(digits))[0]


def test_a_nan_from_the_sweeps_table_keeps_its_bits():
    format, pattern = read_typed("0x7F808000").bits
    assert (format.name, pattern) == ("fp32", 0x7F808000)


def test_four_digits_need_a_format_and_other_hexadecimal_text_is_a_number():
    with pytest.raises(InputError, match="write fp16:0x3F80 or bf16:0x3F80"):
        read_typed("0x3F80")
    assert [read_typed(text).number for text in ("bf16:0x3F80", "0xFF", "0x1.8p1")] == [1, 255, 3]


@pytest.mark.parametrize("name", [*MORE_FORMATS, "e4m3", "e3m4"])
def test_adding_one_to_the_bits_visits_every_pattern_with_gfloats_value(name):
    format, text, values = format_named(name), "0", []
    for pattern in range(2**format.bits):
        typed = read_typed(text)
        stored = store(typed, format)
        assert stored.pattern == pattern
        values.append(stored.value)
        text = stepped(typed, format, "pattern", 1)
    oracle.assert_same_bits(values, mode_oracle.every_value(name))
    assert text == "0"


@pytest.mark.parametrize(
    ("text", "part", "by", "expected"),
    [
        ("-3", "exponent", 1, "-6"),
        ("1", "fraction", 1, "1.0009765625"),
        ("1", "fraction", -1, "1.9990234375"),
        ("1", "pattern", -1, "0.99951171875"),
        ("-inf", "exponent", 1, "-0"),
        ("inf", "pattern", 1, "fp16:0x7c01"),
    ],
)
def test_a_step_in_one_field_leaves_the_others_alone(text, part, by, expected):
    assert stepped(read_typed(text), FP16, part, by) == expected
