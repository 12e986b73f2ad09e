"""One text alone, as `sum`, `speedup` and the pages read it."""

import json
import re
import subprocess
import sys

import pandas as pd
import pytest

from floatlab.cli import main
from floatlab.errors import AmbiguousError, InputError
from floatlab.floats.text import parse_numbers
from floatlab.readers import read_text
from floatlab.readers.hints import Hints
from floatlab.readers.lists import read_numbers

SERIES = pd.Series([0.5, 0.25, 0.125])


@pytest.fixture
def add(tmp_path, capsys):
    """Runs `sum` on a file. Gives the count and the sum, or the message."""

    def run(text, *options, encoding="utf-8"):
        (tmp_path / "x.csv").write_bytes(text.encode(encoding))
        status = main(["sum", "--file", str(tmp_path / "x.csv"), "--json", *options])
        out, err = capsys.readouterr()
        assert status == (0 if out else 2)
        return (json.loads(out)["count"], json.loads(out)["sums"]["exact"]) if out else err

    return run


@pytest.mark.parametrize(
    "text",
    [
        SERIES.to_csv(),
        SERIES.to_csv(index=False),
        str(SERIES),
        str(SERIES.to_frame()),
        str(SERIES.to_frame("time")).strip(),
        "[1] 0.5 0.25\n[3] 0.125",
        "time\n0.5\n\n0.25\n0.125",
        "Report,,\n,,\nlayer,mean,peak\nembed,0.5,0.25\nhead,0.125,",
        "0,5;0,25;0,125",
        "0.5 0.25 # warm\n0.125",
        "tensor([0.5000, 0.2500, 0.1250])",
        '{"model": "tiny", "times": [0.5, 0.25, 0.125]}',
        "date,v\n2024-01-05,0.5\n2024-01-06,0.25\n2024-01-07,0.125",
    ],
)
def test_labels_are_not_added(add, text):
    assert add(text) == (3, 0.875)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_what_windows_saves(add, encoding):
    assert add("µs\r\n0.5\r\n0.25\r\n", encoding=encoding) == (2, 0.75)


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        (
            "123,456.5\n234,567.25",
            {"--decimal point": (4, 1380.75), "--decimal thousands": (2, 358023.75)},
        ),
        ("1,5\n2,25", {"--decimal point": (4, 33), "--decimal comma": (2, 3.75)}),
        ("1,250;2,500", {"--decimal comma": (2, 3.75), "--decimal thousands": (2, 3750)}),
        ("[1,5 2,5]", {"--decimal point": (4, 13), "--decimal comma": (2, 4)}),
        ("100 200; 300 400", {"--decimal point": (4, 1000), "--decimal thousands": (2, 400600)}),
        (SERIES.to_csv(header=False), {"--index": (3, 0.875), "--no-index": (6, 3.875)}),
        ("step,loss\n100,0.5\n200,0.25", {"--index": (2, 0.75), "--no-index": (4, 300.75)}),
        ("0,1\n0.5,0.25", {"--header": (2, 0.75), "--no-header": (4, 1.75)}),
        ("name,2020,2021\ncat,0.5,0.25", {"--header": (2, 0.75), "--no-header": (4, 4041.75)}),
    ],
)
def test_two_readings_are_asked_about_and_each_answer_works(add, text, answers):
    question = add(text)
    assert question.count("\n") == 1
    for option, result in answers.items():
        assert option in question
        assert add(text, *option.split()) == result


@pytest.mark.parametrize("text", ["1.5 2.5 3", "1.5,2.5,3", "[1.5,2.5,3]", "a;b;c\n1.5;2.5;3"])
@pytest.mark.parametrize("decimal", ["comma", "thousands"])
def test_an_answer_for_one_file_leaves_a_plain_one_alone(add, text, decimal):
    assert add(text, "--decimal", decimal) == (3, 7)


def test_one_column_is_picked_by_its_heading(add):
    assert add("step,Loss,lr\n1,0.5,9\n2,0.25,9", "--column", "loss") == (2, 0.75)
    assert "the headings are 'a, b'" in add("a,b\n1.5,2.5", "--column", "c")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("one 2 3", "'one' is not a number"),
        ("1, two, 3", "'two' is not a number"),
        ("cold: 1.5\n2\n3", "'cold: 1.5' is not a number"),
        ("a,45%\nb,50%", "no numbers"),
        ("a,1.5,45%\nb,2.5,50%", "'45%' is not a number"),
        ("[1, ..., 9]", "leaves values out"),
        ("1 2 ... 9", "leaves values out"),
        ("[1] 0.5\n[1] 0.25", "several of R's vectors"),
        ('{"a": [1], "b": [2]}', "2 arrays"),
        ("a,1.5\nb,2.5\nTotal,4", "'Total' repeats the others"),
        ("[1j]", "real numbers"),
    ],
)
def test_nothing_is_dropped_from_a_sum(text, words):
    with pytest.raises(InputError, match=words):
        read_numbers(text)


def test_what_is_left_out_is_said(capsys):
    assert main(["sum", "Report\nname,v\ncat,0.5\ndog,", "--order", "exact"]) == 0
    out, err = capsys.readouterr()
    assert out == "0.5\n"
    assert all(words in err for words in ("'Report'", "'cat, dog'", "empty cell"))


@pytest.mark.parametrize(
    "text",
    [
        "1,5;2,5;3,5",
        "1,5\n3",
        "1.234,5\t2",
        "1\xa0234,5;2",
        "1 2; 3 4",
        "1,5 2,5",
        "1,000",
        "1 000",
    ],
)
@pytest.mark.parametrize("decimal", [None, "point", "comma", "thousands"])
def test_every_reader_has_one_rule(text, decimal):
    def outcome(read):
        try:
            return read().ravel().tolist()
        except AmbiguousError:
            return "asked"
        except InputError:
            return "refused"

    hints = Hints(decimal=decimal)
    bare = outcome(lambda: parse_numbers(text, decimal))
    assert outcome(lambda: read_numbers(text, hints).numbers) == bare
    is_ragged = (text, decimal) == ("1,5\n3", "point")  # a list, but it has no shape
    table = outcome(lambda: read_text(text, hints).loaders[""]().stored)
    assert table == ("refused" if is_ragged else bare)


def test_units_are_taken_from_the_rows_and_left_in_the_titles():
    unit = re.compile(r"(?<=\d) ?(ms|s)\b")
    table = read_numbers("After 5 s of warm-up\nrun,time\na,12.5 ms\nb,1.2s", unit=unit)
    assert (table.numbers.tolist(), table.units) == ([12.5, 1.2], ["ms", "s"])
    assert (table.titles, table.columns, table.rows) == (
        ["After 5 s of warm-up"],
        ["time"],
        ["a", "b"],
    )


@pytest.mark.parametrize("words", ["sum <&-", "compare - - </dev/null", "compare - x.npy <&-"])
def test_standard_input_that_is_closed_or_named_twice(words):
    done = subprocess.run(
        ["sh", "-c", f'"$0" -m floatlab {words}', sys.executable], capture_output=True
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"standard input" in done.stderr
