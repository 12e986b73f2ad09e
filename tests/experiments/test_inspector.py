import struct

import pytest

from floatlab.errors import InputError
from floatlab.experiments.inspector import read_typed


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
