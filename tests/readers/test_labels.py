"""Each piece of a text is a value that is compared, or a label that must agree."""

import csv
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import torch

from floatlab import assert_close
from floatlab.cli import main
from floatlab.errors import InputError
from floatlab.readers import read_text
from floatlab.readers.alignment import aligned
from floatlab.readers.hints import Hints
from floatlab.readers.lists import read_numbers
from floatlab.readers.tensors import LabelError, ShapeError, Source


def sides(actual, expected, **hints):
    """For each name, the two sides' values after they are aligned."""
    a, e = (
        read_text(side, Hints(**hints)) if isinstance(side, str) else Source.from_object("x", side)
        for side in (actual, expected)
    )
    if a.loaders.keys() != e.loaders.keys():
        raise ShapeError("other names")
    pairs = [aligned(a.loaders[name](), e.loaders[name]()) for name in a.loaders]
    return [[side.native(...).reshape(side.shape) for side in pair] for pair in pairs]


def differing(actual, expected, **hints):
    """How many values differ, and how many there are."""
    pairs = sides(actual, expected, **hints)
    same = sum(int(((a == e) | ((a != a) & (e != e))).sum()) for a, e in pairs)
    count = sum(a.size for a, _e in pairs)
    return count - same, count


@pytest.mark.parametrize(
    ("actual", "expected", "counts"),
    [
        ("m = 9 9\n3 4", "m = 1 2\n3 4", (2, 4)),
        ("m = 9,9.5\n3,4", "1,2.5\n3,4", (2, 4)),
        ("1.5\n\n2.5\n3.5", "1.5\n2.5\n3.5\n\n", (3, 4)),
        ("1.5\n\n3.5", "1.5\n2.5\n3.5", (1, 3)),
        ('1.5\n""\n3.5', "1.5\n2.5\n3.5", (1, 3)),
        ("a,b\n1.5,2.5\n,\n3.5,4.5", "a,b\n1.5,2.5\n3.5,4.5\n,", (4, 6)),
        ("1.5,,", ",1.5,", (2, 3)),
        ("1.5,,3.5\n4.5,5.5,6.5", "1.5,2.5,3.5\n4.5,5.5,6.5", (1, 6)),
        ("name,v\ncat,\ndog,2.5", "name,v\ncat,1.5\ndog,2.5", (1, 2)),
        ("[1.5, null]", "[1.5, 2.5]", (1, 2)),
        ('{"loss":"NaN","x":[1.5]}', '{"loss":"2.31","x":[1.5]}', (1, 2)),
        ('{"done":true,"x":[1.5]}', '{"done":false,"x":[1.5]}', (1, 2)),
        ('{"x":[[1],[2,3]]}', '{"x":[[1],[2,4]]}', (1, 3)),
        ('{"x":1.5}\n{"x":2.5}', '{"x":1.5}\n{"x":3.5}', (1, 2)),
        ("name,v\ncat,1.5\ndog,2.5", "name,v\ndog,1.5\ncat,2.5", (2, 2)),
        ("token,p\nwalk,0.5\n##ing,0.25", "token,p\nwalk,0.5\n##ing,0.75", (1, 2)),
        ("a,b\n1.5,2.5", "b,a\n1.5,2.5", (2, 2)),
        ("# a b\n1.5 2.5\n3.5 4.5", "# b a\n1.5 2.5\n3.5 4.5", (4, 4)),
        ("max gap  mean gap\n1.5 2.5", "mean gap  max gap\n1.5 2.5", (2, 2)),
        ("loss: 0.5\nacc: 0.75", "acc: 0.5\nloss: 0.75", (2, 2)),
        ("0\n0.5\n0.25", "1e-9\n0.5\n0.25", (1, 3)),
        # The same values, laid out or titled otherwise.
        ("name,v\ncat,1.5\ndog,2.5", "v;NAME\n2,5;dog\n1,5;cat", (0, 2)),
        ("1.5\n\n2.5\n", "1.5\n\n2.5\n\n\n", (0, 2)),
        ("a,b\r\r\n1.5,2.5\r\r\n\r\r\n3.5,4.5\r\r\n", "1.5 2.5\n3.5 4.5", (0, 4)),
        (",\na,b\n,\n1.5,2.5\n3.5,4.5\n,\n", "1.5 2.5\n3.5 4.5", (0, 4)),
        ("a,,b\n1.5,,2.5\n3.5,,4.5", "a,b\n1.5,2.5\n3.5,4.5", (0, 4)),
        ("a,b\n1.5,2.5\n,\n3.5,4.5", "a;b\n1,5;2,5\n;\n3,5;4,5", (0, 4)),
        ("k, v\n cat , 1.5\n  ox , 2.5", 'k,v\n"ox", "2.5"\n"cat", "1.5"', (0, 2)),
        ("0\n1.5\n2.5", ",0\n0,1.5\n1,2.5", (0, 2)),
        ("Out[3]: array([1.5, 2.5])", "Out[4]: array([1.5, 2.5])", (0, 2)),
        ("In [3]: y[0]\nOut[3]:\narray([1.5])\n\nIn [4]:", ">>> f([7, 8])\n[1.5]\n>>>", (0, 1)),
        ("In [3]: np.array([1.5, 2.5])", ">>> [1.5, 2.5]", (0, 2)),
        ("(Pdb) p x[0]\narray([1.5])\n(Pdb) ", "ipdb> x[1]\narray([1.5])\nipdb>", (0, 1)),
        (">>> 1.5\n>>> 2\n3.5", ">>> 1.5\n>>> 9\n3.5", (1, 3)),
        ("k,v\na,1.5\n>>>,2.5\nb,3.5", "k,v\na,1.5\n>>>,9.5\nb,3.5", (1, 3)),
        ("k,v\nIt,1.5\n is,2.5\n true,3.5", "k,v\nIt,1.5\n true,3.5\n is,2.5", (0, 3)),
        ('"k" "v"\n" a" -1.5\n"a" -2.5', '"k" "v"\n"a" -1.5\n" a" -2.5', (2, 2)),
        ("cuda:0 tensor([1.5])", "cuda:1 tensor([1.5])", (0, 1)),
        ("Out[1]: 2.5", "Out[2]: 2.5", (0, 1)),
        ("step=100\n1.5 2.5\n3.5 4.5", "step: 100\n1.5 2.5\n3.5 4.5", (0, 4)),
        ("step=1 lr=0.5\n1 2 3 4\n5 6 7 8", "step = 1, lr = 0.5\n1 2 3 4\n5 6 7 8", (0, 8)),
        ("GPU, on 2024-01-05 at 10:30\n1.5 2.5 3.5", "H100 in fp16\n1.5 2.5 3.5", (0, 3)),
        ("cpu\n1.5\n2.5", "gpu\n1.5\n2.5", (0, 2)),
        ("# step 7\n1.5\n2.5", np.array([1.5, 2.5]), (0, 2)),
        ("| a | b |\n|---|--:|\n| 1.5 | 2 |\n| 3 | 4 |", "b,a\n2,1.5\n4,3", (0, 4)),
        ("layer norm 0.5\nembed 0.25", "embed,0.25\nlayer norm,0.5", (0, 2)),
        ("0,0.5\n1,0.25", np.array([0.5, 0.25]), (0, 2)),
        ("0,1\n0.5,0.25", np.array([[0, 1], [0.5, 0.25]]), (0, 4)),
        ('{"m":"a","n":null,"t":["x"],"x":1.5}', '{"x":1.5,"t":["x"],"n":null,"m":"a"}', (0, 4)),
    ],
)
def test_values_meet_by_their_labels(actual, expected, counts):
    assert differing(actual, expected) == differing(expected, actual) == counts


LABELS_THAT_DIFFER = [
    (
        "name,v\ncat,1.5\ndog,2.5",
        "name,v\ncat,1.5\ncow,2.5",
        "actual has 'dog'.*expected has 'cow'",
    ),
    ("k,v\nA,1.5\nb,2.5", "k,v\na,1.5\nb,2.5", "actual has 'A'"),
    ("x,y\n1.5,2.5\n3.5,4.5", "x,z\n1.5,2.5\n3.5,4.5", "actual has 'y'"),
    ("v,kind\n1.5,a\n1.5,a\n1.5,b", "v,kind\n1.5,a\n1.5,b\n1.5,a", "some are repeated"),
    ("loss: 2.31\n1.5\n2.5", "loss: 2.5\n1.5\n2.5", "'loss: 2.31' against 'loss: 2.5'"),
    ("step=100\n1.5 2.5\n3.5 4.5", "step=200\n1.5 2.5\n3.5 4.5", "titles or comments"),
    ("a,b\n1.5,2.5\n,\n3.5,4.5", "a,b\n1.5,2.5\n3.5,4.5", "actual has an empty row after row 1"),
    ("1.5,2.5,3.5", "1.5,2.5,,3.5", "expected has an empty column after column 2"),
    ('k,v\n" a",1.5\nb,2.5', "k,v\na,1.5\nb,2.5", "actual has ' a'"),
    (">>> loss 1.5\n2.5\n3.5", ">>> loss 9.5\n2.5\n3.5", "titles or comments"),
    ("loss: n/a\n1.5\n2.5", "loss: 2.5\n1.5\n2.5", "titles or comments"),
    ("loss nan\ntensor([1.5])", "loss 2.5\ntensor([1.5])", "titles or comments"),
    ("1.5\n# 7 failed\n2.5", "1.5\n# 0 failed\n2.5", "titles or comments"),
    ('{"text":"cat","x":1.5}', '{"text":"dog","x":1.5}', "'cat' against 'dog'"),
    ('{"text":["a","b"],"x":1.5}', '{"text":["a","c"],"x":1.5}', "the texts differ"),
]


@pytest.mark.parametrize(("actual", "expected", "words"), LABELS_THAT_DIFFER)
def test_a_label_that_differs_is_named_unless_labels_are_ignored(actual, expected, words):
    with pytest.raises(LabelError, match=words):
        sides(actual, expected)
    assert differing(actual, expected, ignores_labels=True)[0] == 0


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ("####,999\n3.5,4.5", "####,2.5\n3.5,4.5", "line 1: '####' is not a number"),
        ("name,v\ncat,failed\ndog,1.5", "name,v\ndog,1.5", "line 2: 'failed' is not a number"),
        ('["1.5", "", "2.5"]', "[1.5, 2.5]", "a cell is empty"),
        ('{"loss":null}', '{"loss":2.5}', "'null' against numbers"),
        ("1.5\n\n2.5\n3.5", "1.5\n2.5\n\n\n3.5", "empty rows or columns are in different places"),
        ("name,v\ncat,1.5\ndog,2.5", "name,v\ncat,1.5", "only actual has 'dog'"),
    ],
)
def test_what_cannot_be_paired_is_named(actual, expected, words):
    with pytest.raises(InputError, match=words):
        sides(actual, expected)


def test_an_empty_cell_in_a_long_column_shifts_nothing():
    column = [f"{n}.5" for n in range(100)]
    ((actual, expected),) = sides("\n".join([*column[:10], "", *column[11:]]), "\n".join(column))
    assert np.flatnonzero(actual != expected).tolist() == [10]


@pytest.mark.parametrize("place", range(3))
def test_the_nan_that_pandas_writes_in_one_column_is_a_value(place):
    values = np.insert([1.5, 2.5], place, np.nan)
    for header in (True, False):
        text = pd.Series(values, name="v").to_csv(index=False, header=header)
        assert differing(text, values) == (0, 3)
        with pytest.raises(ShapeError, match=r"\(3,\) against \(2,\)"):
            sides(text, "v\n1.5\n2.5")


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("turn", [lambda x: x, lambda x: x.T], ids=["rows", "columns"])
def test_tokens_keep_their_spaces(quoting, turn):
    frame = pd.DataFrame({"lp": [-1.5, -2.5, -3.5, -4.5]}, [" the", "the", ", ", "a"])
    swapped = frame.set_axis(["the", " the", ", ", "a"])
    text = turn(frame).to_csv(quoting=quoting)
    assert differing(text, turn(swapped).to_csv()) == (2, 4)
    assert differing(text, turn(frame[::-1]).to_csv()) == (0, 4)
    assert differing(turn(frame), turn(swapped)) == (2, 4)


def saved_text(array, **options):
    np.savetxt(file := io.StringIO(), array, **options)
    return file.getvalue()


def two_levels(frame):
    return frame.set_axis(pd.MultiIndex.from_product([[10, 20], [5, 6]]))


def unnamed(frame):
    return pd.DataFrame(frame.to_numpy())


WRITERS = {
    "csv": lambda frame: frame.to_csv(),
    "csv with a named index": lambda frame: frame.rename_axis("layer").to_csv(),
    "csv with no index": lambda frame: frame.to_csv(index=False),
    "csv with no labels": lambda frame: frame.to_csv(index=False, header=False),
    "csv with names last": lambda frame: frame.assign(name=frame.index).to_csv(index=False),
    "csv with numbers for names": lambda frame: unnamed(frame).to_csv(),
    "csv with a sorted index": lambda frame: unnamed(frame).set_axis([3, 0, 2, 1]).to_csv(),
    "csv with two levels": lambda frame: two_levels(frame).to_csv(),
    "csv with two headings": lambda frame: pd.concat({"gpu": frame}, axis=1).to_csv(),
    "csv saved twice": lambda frame: pd.read_csv(io.StringIO(unnamed(frame).to_csv())).to_csv(),
    "german csv": lambda frame: frame.to_csv(sep=";", decimal=","),
    "quoted tsv": lambda frame: frame.to_csv(sep="\t", quoting=1),
    "print": str,
    "print with numbers for names": lambda frame: str(unnamed(frame)),
    "print, stripped": lambda frame: str(unnamed(frame)).strip(),
    "print with two levels": lambda frame: str(two_levels(frame)),
    "print of a series": lambda frame: str(frame.stack()),
    "csv of a series": lambda frame: pd.Series(frame.to_numpy().ravel(), name="x").to_csv(),
    "savetxt": lambda frame: saved_text(frame, header="mean peak last"),
    "numpy": lambda frame: repr(frame.to_numpy()),
    "numpy's str": lambda frame: str(frame.to_numpy()),
    "pytorch": lambda frame: str(torch.tensor(frame.to_numpy("f4"))),
    "json": lambda frame: json.dumps({"out": frame.to_numpy().tolist(), "model": "tiny"}),
}
JSON_WRITERS = {
    orient: lambda frame, orient=orient: frame.to_json(orient=orient)
    for orient in ("columns", "records", "split")
}
NAMES = ["embed", "attention", "norm", "head", "mean", "peak", "last", "tiny", "gpu"]
PIECES = re.compile(
    rf"(?<![\w.])(?<!: )\d+(?![\w.])|\d+\.\d+(?:e[-+]\d+)?|\d+,\d{{4}}\b|{'|'.join(NAMES)}"
)


def frame_of(seed):
    values = np.random.default_rng(seed).integers(-800, 800, (4, 3)) / 8 + 1 / 16
    return pd.DataFrame(values, NAMES[:4], NAMES[4:7])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", range(3))
def test_labels_are_never_data(name, seed):
    text, values = WRITERS[name](frame := frame_of(seed)), frame_of(seed).to_numpy()
    assert read_numbers(text).numbers.tolist() == values.ravel().tolist()
    source = read_text(text)
    tensor = next(iter(source.loaders.values()))()
    assert (
        tensor.stored.tolist() == values.reshape(-1 if "series" in name else frame.shape).tolist()
    )


def is_noticed(actual, expected):
    try:
        return differing(actual, expected)[0] > 0
    except InputError:
        return True


@pytest.mark.parametrize("write", (WRITERS | JSON_WRITERS).values(), ids=WRITERS | JSON_WRITERS)
def test_changing_any_one_piece_changes_the_result_or_is_refused(write):
    text = write(frame_of(7))
    assert not is_noticed(text, text)
    pieces = list(PIECES.finditer(text))
    assert len(pieces) >= 12
    for piece in pieces:
        old = piece[0]
        if old[0].isalpha():
            changes = ["Z" + old[1:]]
        else:
            changes = [str((int(old[0]) + 1) % 10) + old[1:]]
            changes += ["", "nan", "oops", "####", "#N/A"] * (not old.isdigit())
        for new in changes:
            changed = text[: piece.start()] + new.rjust(len(old)) + text[piece.end() :]
            assert is_noticed(changed, text), changed
            assert is_noticed(text, changed), changed


@pytest.mark.parametrize("name", ["csv", "german csv", "csv with names last", "print"])
def test_rows_and_columns_in_another_order_are_the_same_table(name):
    frame = frame_of(0)
    assert differing(WRITERS[name](frame.iloc[[2, 0, 3, 1], [1, 2, 0]]), frame.to_csv()) == (0, 12)


def test_data_frames_are_compared_by_their_labels():
    frame = frame_of(1)
    assert_close(frame.iloc[::-1, ::-1], frame)
    assert_close(frame, frame.to_numpy())
    for other in (
        frame.set_axis(["peak", "mean", "last"], axis=1),
        frame.set_axis(frame.index[::-1]),
        frame.rename(index={"head": "tail"}),
    ):
        with pytest.raises(AssertionError):
            assert_close(other, frame)
    with pytest.raises(AssertionError):
        assert_close(frame["mean"].set_axis(frame.index[::-1]), frame["mean"])


def test_a_data_frames_columns_keep_their_types():
    frame = pd.DataFrame({"id": [10**9, 5], "loss": [0.5, 0.25], "kind": ["a", "b"]})
    assert_close(frame.assign(loss=frame.loss * (1 + 1e-9))[["kind", "loss", "id"]], frame)
    for other in (frame.assign(id=[10**9 + 1, 5]), frame.assign(kind=["a", "c"])):
        with pytest.raises(AssertionError):
            assert_close(other, frame)


@pytest.mark.parametrize(
    "wrap", [tuple, list, lambda x: {"out": x}, lambda x: [tuple(x)] * 2, lambda x: [x] * 999]
)
def test_an_integer_beside_a_float_stays_exact(wrap):
    assert_close(wrap((10**9, 0.5 + 1e-12)), wrap((10**9, 0.5)))
    assert_close(wrap((10**9, 0.5)), wrap((1e9, 0.5)))
    with pytest.raises(AssertionError, match="1000000001, not 1000000000"):
        assert_close(wrap((10**9 + 1, 0.5)), wrap((10**9, 0.5)))


def test_text_in_a_mapping_must_be_equal():
    assert_close({"label": "cat", "p": 0.5}, {"label": "cat", "p": 0.5})
    with pytest.raises(AssertionError, match="'cat' against 'dog'"):
        assert_close({"label": "cat", "p": 0.5}, {"label": "dog", "p": 0.5})


GRID = np.arange(6000.0).reshape(60, 100) / 2
ENDS = [0, 1, 2, -3, -2, -1]


@pytest.mark.parametrize("write", [repr, str, lambda x: str(torch.tensor(x))])
def test_printouts_with_ellipses_meet_in_the_values_that_they_show(write):
    for other in (repr(GRID), GRID):
        ((actual, expected),) = sides(write(GRID), other)
        assert actual.tolist() == expected.tolist() == GRID[ENDS][:, ENDS].tolist()
    tensors = aligned(
        Source.from_object("x", GRID).loaders[""](), read_text(write(GRID)).loaders[""]()
    )
    assert [tensor.is_partial for tensor in tensors] == [True, True]


def test_pandas_ellipses():
    frame = pd.DataFrame(np.vstack([GRID, GRID]))
    with pd.option_context("display.max_columns", 4):
        assert differing(str(frame), frame) == (0, 10 * 4)
    assert differing(str(frame[3]), frame[3].to_numpy() + np.eye(120)[-1]) == (1, 10)


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ("[1, 2, ..., 9]", "[1, ..., 2, 9]", "in different places"),
        (repr(GRID), repr(GRID[:, :50]), r"\(60, 100\) against \(60, 50\)"),
        (repr(GRID), GRID[:50], r"\(60, 100\) against \(50, 100\)"),
        ("[1, ..., 2]", "[1, 2]", "the shapes differ"),
    ],
)
def test_printouts_that_show_other_places_are_refused(actual, expected, words):
    with pytest.raises(InputError, match=words):
        sides(actual, expected)


@pytest.fixture
def compare(tmp_path, capsys):
    """Runs the command on two texts. Gives its status, and its JSON or its message."""

    def run(actual, expected, *options):
        paths = [tmp_path / "actual.txt", tmp_path / "expected.txt"]
        for path, text in zip(paths, (actual, expected), strict=True):
            path.write_text(text, encoding="utf-8")
        status = main(["compare", *map(str, paths), "--json", *options])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out else err

    return run


def test_the_command_counts_only_numbers_and_fails_on_a_label(compare):
    text = '{"model": "tiny", "out": [1.5, 2.5]}'
    for other in (text, "1.5 2.5"):
        status, report = compare(text, other)
        assert (status, report["count"], report["verdict"]["tensor"]) == (0, 2, "out")
    status, report = compare(text, text.replace("tiny", "huge"))
    assert (status, list(report["skipped"])) == (1, ["model"])
    assert compare(text, text.replace("tiny", "huge"), "--ignore-labels")[0] == 0


def test_the_command_says_how_to_go_on(compare):
    status, message = compare("a,b\n1.5,2.5", "x,y\n1.5,2.5")
    assert (status != 0, "--ignore-labels" in str(message)) == (True, True)
    status, message = compare("1,5\n2,5", "1.5 2.5")
    assert (status, "--decimal comma" in message) == (2, True)
    assert compare("1,5\n2,5", "1.5 2.5", "--decimal", "comma")[0] == 0


def test_a_lone_zero_on_one_side_is_asked_about(compare):
    scans = "0\n1.5\n2.5\n3.5", "1.5\n2.5\n3.5"
    for pair in (scans, scans[::-1]):
        status, message = compare(*pair)
        assert (status, "--header, --no-header" in message) == (2, True)
        status, report = compare(*pair, "--header")
        assert (status, report["count"]) == (0, 3)
        assert "the shapes differ" in compare(*pair, "--no-header")[1]
    assert compare(scans[0], scans[0])[0] == 0


@pytest.mark.parametrize(
    ("actual", "expected", "options", "mismatched"),
    [
        ("123456789\n42\n7\n99", "123456790\n42\n7\n99", [], 1),
        ("[1000000001,2]", "[1000000000,2]", [], 1),
        ("1000000001 2", "array([1000000000, 2])", [], 1),
        ("id,x\n1000000001,0.5\n7,0.25", "x,id\n0.500000001,1000000000\n0.25,7", [], 1),
        ("id,x\n1000000001,0.5", "x,id\n0.500000001,1000000000", [], 1),
        ("id,x\n1000000001,0.5", "id,x\n1000000000,0.5", ["--rtol", "1e-6"], 0),
        ("1000000001 2", "1000000000 2", ["--atol", "1"], 0),
        ("256 2", "258 2", ["--format", "bf16"], 0),
        ("1 2 3", "1.0000001 2 3", [], 0),
        ("1000000001 2", "array([1e9, 2.])", [], 0),
        ("1000000001,1\n0.5,2", "1000000000,1\n0.5,2", [], 0),
        # Cells that are empty on both sides are the same. A NaN that is written out is not.
        ("a,b\n1.5,\n2.5,", "a,b\n1.5,\n2.5,", [], 0),
        ('v\n1.5\n""\n2.5', 'v\n1.5\n""\n2.5', [], 0),
        ("a,b\n1.5,\n2.5,", "a,b\n1.5,\n2.5,3.5", [], 1),
        ("a,b\n1.5,\n2.5,3.5", "a,b\n1.5,nan\n2.5,3.5", [], 1),
    ],
)
def test_integers_and_empty_cells_must_be_equal(compare, actual, expected, options, mismatched):
    for pair in ((actual, expected), (expected, actual)):
        status, report = compare(*pair, *options, "--fail-on", "tolerance")
        assert (status, report["mismatched"]) == (mismatched, mismatched)


def test_a_column_of_integers_is_exact_in_every_block(compare):
    ids = np.arange(30_000) + 10**9
    frame = pd.DataFrame({"x": 0.5, "id": ids, "y": ids + 0.5})
    other = frame.assign(id=ids + (ids % 1000 == 0), y=ids + 1.5)
    assert compare(frame.to_csv(index=False), other.to_csv(index=False))[1]["mismatched"] == 30


def test_small_integers_that_differ_are_a_bug(compare):
    assert compare("1 2 3", "1 2 4")[1]["verdict"]["answer"] == "bug"


@pytest.mark.parametrize("text", ["123456789\n42\n7\n99", "id,x\n123456789,0.5\n42,0.25"])
def test_large_integers_that_differ_are_not_rounding(compare, text):
    assert compare(text, text.replace("789", "790"))[1]["verdict"]["answer"] == "cannot tell"


def test_ids_too_long_for_a_float_must_still_agree(compare):
    text = f"id,x\n{2**60},0.5\n7,0.25"
    assert compare(text, text)[0] == 0
    status, message = compare(text.replace(str(2**60), str(2**60 + 1)), text)
    assert (status, f"{2**60 + 1} against {2**60}" in message) == (2, True)


def test_a_counting_first_row_on_one_side_is_not_dropped_unasked(compare):
    rows = "1.5,2.5,3.5\n4.5,5.5,6.5"
    status, message = compare(f"0,1,2\n{rows}", rows)
    assert (status, "--header" in message) == (2, True)
    assert compare(f"0,1,2\n{rows}", rows, "--header")[0] == 0
    assert compare(f"0,1,2\n{rows}", f"0,1,2\n{rows}")[0] == 0
