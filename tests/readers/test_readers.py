"""Files are written by the real libraries, and read back as the numbers that went in."""

import io
import json
import os
import pickle
import struct
import tracemalloc
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from floatlab.errors import InputError
from floatlab.readers import read_bytes, read_path, read_text
from floatlab.readers.hints import Hints, shape_from

CLEAN = np.array([[0.5, -1.25, 3.0], [1000.125, 0.0625, -7.5]])


def values_of(source, name=""):
    tensor = source.loaders[name]()
    return tensor.native(...).astype(np.float64).reshape(tensor.shape)


def written(save, *args, **kwargs):
    save(file := io.BytesIO(), *args, **kwargs)
    return file.getvalue()


def npy(array):
    return written(np.save, array)


def everything_in(name, data, **hints):
    source = read_bytes(name, data, Hints(**hints))
    return {key: values_of(source, key).tolist() for key in source.loaders}


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", ">f8", "i1", ">i2", "u4", "i8", "?"])
@pytest.mark.parametrize("order", "CF")
def test_npy_in_any_type_byte_order_and_layout(tmp_path, dtype, order):
    array = abs(CLEAN).clip(0, 100).astype(dtype, order=order)
    np.save(tmp_path / "x.npy", array)
    assert values_of(read_path(tmp_path / "x.npy")).tolist() == array.tolist()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_of_npy(version):
    data = written(np.lib.format.write_array, CLEAN, version)
    assert everything_in("misnamed.txt", data) == {"": CLEAN.tolist()}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(tmp_path, save):
    save(tmp_path / "x.npz", first=CLEAN, **{"a/b.c": np.float32(2)})
    source = read_path(tmp_path / "x.npz")
    assert (values_of(source, "first").tolist(), values_of(source, "a/b.c")) == (CLEAN.tolist(), 2)


@pytest.mark.parametrize(
    "name",
    ["bfloat16", "float16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"],
)
def test_every_pattern_of_the_narrow_types_in_safetensors_npy_and_bin(name):
    dtype = getattr(torch, name)
    patterns = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}")
    tensor = torch.from_numpy(patterns).view(dtype)
    files = [
        ("x.safetensors", safetensors.torch.save({"": tensor}, {"format": "pt"})),
        ("x.npy", npy(patterns.view(getattr(ml_dtypes, name, np.float16)))),
        ("x.bin", patterns.tobytes()),
    ]
    for filename, data in files:
        with np.errstate(invalid="ignore"):
            read = values_of(read_bytes(filename, data, Hints(name)))
        np.testing.assert_array_equal(read, tensor.double().numpy())


def test_bare_values_take_a_shape():
    data = CLEAN.astype("f4").tobytes()
    assert everything_in("x.bin", data, dtype="float32", shape=(-1, 3)) == {"": CLEAN.tolist()}
    assert [shape_from(text) for text in ("2,3", "(2, 3)", "-1x3")] == [(2, 3), (2, 3), (-1, 3)]


def test_a_type_meant_for_bare_values_does_not_turn_text_into_them():
    assert everything_in("x.out", b"1.5 2.5\n", dtype="float32") == {"": [1.5, 2.5]}
    assert everything_in("x.out", np.float32(1.5).tobytes(), dtype="float32") == {"": [1.5]}


def test_a_pipe_is_read_too():
    out, into = os.pipe()
    os.write(into, npy(CLEAN))
    os.close(into)
    assert values_of(read_path(f"/dev/fd/{out}")).tolist() == CLEAN.tolist()
    os.close(out)


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1.25,3\n1000.125,0.0625,-7.5\n",
        "\ufeff0.5,-1.25,3\r\n1000.125,0.0625,-7.5\r\n",
        "0,5;-1,25;3\r1000,125;0,0625;-7,5",
        "sep=;\na;b;c\n0,5;-1,25;3\n1.000,125;6,25E-02;-7,5\n;;\n",
        '"0,5","-1,25","3"\n"1000,125","0,0625","-7,5"',
        '0.5,-1.25,3\n"1,000.125",0.0625,-7.5',
        "0,5 -1,25 3\n1000,125 0,0625 -7,5",
        "Run 7, on Tuesday\n\nx,y [V],z\n0.5, -1.25, 3\n,,\n\n1000.125, 0.0625, -7.5\n",
        "Results for run 7\n0.5\t−1.25\t3\t\n1000.125\t0.0625\t−7.5\t\n",
        "# made by savetxt\n  0.5   -1.25  3\n 1.000125e+03 .0625 -7.5\n# end",
        ",0,1,2\n0,0.5,-1.25,3.0\n1,1000.125,0.0625,-7.5\n",
        "0,1,2\n0.5,-1.25,3.0\n1000.125,0.0625,-7.5\n",
        "name,a,b,c\nfirst,0.5,-1.25,3\nsecond,1000.125,0.0625,-7.5\n",
        ",0.5,-1.25,3,\n,1000.125,0.0625,-7.5,\n",
        "[0.5, -1.25, 3]\n[1000.125, 0.0625, -7.5]",
        "((0.5, -1.25, 3), (1000.125, 0.0625, -7.5))",
        json.dumps(CLEAN.tolist(), indent=2),
        str(CLEAN),
        f"```python\n{CLEAN}\n```",
        f"Out[3]: {CLEAN!r}",
        f"logits {CLEAN!r}",
        f">>> x\n{CLEAN.astype('>f4')!r}",
        str([list(row) for row in CLEAN.astype("f4")]),
        str(list(CLEAN)),
        "torch.Size([2, 3])\ntensor([[0.5, -1.25, 3.],\n [1000.125, 0.0625, -7.5]], "
        "device='cuda:0',\n dtype=torch.float64, grad_fn=<AddBackward0>)",
    ],
)
def test_text_as_people_save_it_gives_the_clean_numbers(text):
    assert everything_in("x.txt", text.encode()) == {"": CLEAN.tolist()}


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("1,5\n2,5", "comma", [1.5, 2.5]),
        ("1,5\n2,5", "point", [[1, 5], [2, 5]]),
        ("a,b\n1,5\n2,5", None, [[1, 5], [2, 5]]),
        ("value\n1,5\n-0,25", None, [1.5, -0.25]),
        ("1,5\n3", None, [1.5, 3]),
        ("1,2,3", None, [1, 2, 3]),
        ("0,1,2\n3,4,5", None, [[0, 1, 2], [3, 4, 5]]),
        ("1,234;5", "point", [1234, 5]),
        ("inf\n-Infinity\n0x1p-2\nTRUE", None, [np.inf, -np.inf, 0.25, 1]),
        ("np.float32(0.1)", None, float(np.float32(0.1))),
    ],
)
def test_short_texts(text, decimal, expected):
    assert everything_in("x.csv", text.encode(), decimal=decimal) == {"": expected}


@settings(max_examples=60)
@given(arrays("f4", array_shapes(min_dims=0, max_dims=3, max_side=3), elements={"allow_nan": True}))
def test_any_array_survives_printing_in_full(array):
    with np.printoptions(floatmode="unique"):
        texts = [repr(array), json.dumps({"": array.tolist()})]
    for text in texts:
        np.testing.assert_array_equal(values_of(read_text(text)), array, strict=False)
        assert values_of(read_text(text)).shape == array.shape


@pytest.mark.parametrize(
    "tensor",
    [
        torch.tensor([1.5, -2.25], dtype=torch.bfloat16),
        torch.nn.Parameter(torch.tensor([[1.5], [float("nan")]])),
        torch.tensor([True, False]),
        torch.tensor([[1, -2]]),
        torch.tensor(3.5, dtype=torch.float16),
        torch.tensor([1.0, 2.0], requires_grad=True) * 2,
    ],
)
def test_what_pytorch_prints_keeps_its_type_and_shape(tensor):
    source = read_text(repr(tensor))
    assert f"torch.{source.loaders['']().dtype}" == str(tensor.dtype)
    np.testing.assert_array_equal(values_of(source), tensor.detach().double().numpy(), strict=True)


def test_whole_numbers_beyond_float64_stay_exact():
    tensor = read_text(f"{2**60 + 1}\n5").loaders[""]()
    assert tensor.stored.tolist() == [2**60 + 1, 5]


def test_a_long_text_is_read_across_batches():
    array = np.arange(250_000).reshape(-1, 5) / 8
    texts = [written(np.savetxt, array, "%.3f").decode(), str(array.ravel().tolist())]
    for text in (
        *texts,
        texts[0].replace(" ", ";").replace(".", ","),
        json.dumps({"": array.tolist()}),
    ):
        assert np.array_equal(values_of(read_text(text)).reshape(array.shape), array)


def test_long_json_members_are_read_as_short_ones_are():
    ids = list(range(5000))
    source = read_text(json.dumps({"ids": ids, "ragged": [ids, [1]], "text": f":{ids}"}))
    assert (list(source.loaders), source.texts) == (
        ["ids", "ragged.0", "ragged.1", "text"],
        {"text"},
    )
    assert (source.loaders["ids"]().dtype, values_of(source, "ids").tolist()) == ("int64", ids)


def test_json_objects_name_their_tensors():
    data = json.dumps({"model": "tiny", "layers": [{"out": [1, "nan"]}], "loss": 2.5}).encode()
    source = read_bytes("x.json", data)
    assert list(source.loaders) == ["model", "layers.0.out", "loss"]
    assert source.loaders["model"]().labels.text == "tiny"
    np.testing.assert_array_equal(values_of(source, "layers.0.out"), [1, np.nan])


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        (
            "<tf.Tensor: shape=(2,), dtype=float32, numpy=array([1.5, 2. ], dtype=float32)>",
            "float32",
        ),
        ("<tf.Variable 'w:0' shape=(2,) dtype=float64, numpy=\narray([1.5, 2. ])>", "float64"),
        ("Array([1.5, 2. ], dtype=float32, weak_type=True)", "float32"),
        ("array([1.5, 2], dtype=mlx.core.float32)", "float32"),
        ("array([1.5, 2], dtype=dtype(bfloat16))", "bfloat16"),
        ("memmap([1.5, 2. ], dtype=float16)", "float16"),
        ("a    1.5\nb    2.0\nName: loss, dtype: float32", "float32"),
        ("\x1b[32m1.5\x1b[0m 2", "float64"),
    ],
)
def test_what_other_libraries_print(text, dtype):
    tensor = read_text(text).loaders[""]()
    assert (tensor.dtype, tensor.stored.tolist()) == (dtype, [1.5, 2])


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (2, 30), (2, 2, 14)])
@pytest.mark.parametrize("scale", [1, 1e-3, 1e6])
def test_what_libtorch_prints(capfd, shape, scale):
    tensor = scale * (1 + torch.rand(shape, generator=torch.manual_seed(0)))
    torch.jit.CompilationUnit("def show(x):\n    print(x)\n").show(tensor)  # it prints from C++
    source = read_text(text := capfd.readouterr().out)
    assert ("CPUFloatType" in text, source.loaders[""]().dtype) == (True, "float32")
    np.testing.assert_allclose(values_of(source), tensor.double(), rtol=1e-4, strict=True)


COMPLEX = np.array([[1 + 2j, 1.5 - 0.25j], [-3j, 0.125]], "c8")


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (npy(COMPLEX.astype(">c16")), "complex128"),
        (written(np.savez, COMPLEX), "complex64"),
        (safetensors.torch.save({"x": torch.tensor(COMPLEX)}), "complex64"),
        (written(np.savetxt, COMPLEX), "complex128"),
        (repr(COMPLEX).encode(), "complex64"),
        (str(COMPLEX).encode(), "complex128"),
        (str(COMPLEX.tolist()).encode(), "complex128"),
        (str(torch.tensor(COMPLEX)).encode(), "complex64"),
    ],
    ids="npy npz safetensors savetxt repr str list pytorch".split(),  # noqa: SIM905
)
def test_complex_arrays(data, dtype):
    (load,) = read_bytes("x", data).loaders.values()
    tensor, places = load(), np.arange(4).reshape(2, 2)
    assert (tensor.dtype, tensor.format.bits) == (dtype, np.dtype(dtype).itemsize * 4)
    assert tensor.native(...).tolist() == COMPLEX.ravel().tolist()
    np.testing.assert_array_equal(tensor.at(places), COMPLEX.astype("c16"), strict=True)


def test_a_npy_from_python_2():
    data = npy(np.array([1.5, 2])).replace(b"(2,), } ", b"(2L,), }")
    assert (b"2L" in data, everything_in("x.npy", data)) == (True, {"": [1.5, 2]})


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_what_powershell_redirects(tmp_path, encoding):
    (tmp_path / "x.txt").write_bytes(f"{CLEAN}\n".replace("\n", "\r\n").encode(encoding))
    assert values_of(read_path(tmp_path / "x.txt")).tolist() == CLEAN.tolist()


def test_only_safetensors_loses_the_order_of_its_tensors():
    files = [written(np.savez, b=1, a=2), b'{"b": 1, "a": 2}', SAFETENSORS]
    sources = [read_bytes("x", data) for data in files]
    assert [source.keeps_order for source in sources] == [True, True, False]
    assert [list(source.loaders) for source in sources[:2]] == [["b", "a"]] * 2


def index_of(folder, **weight_map):
    path = folder / "model.safetensors.index.json"
    path.write_text(json.dumps({"metadata": {"total_size": 8}, "weight_map": weight_map}))
    return path


def test_a_models_index_stands_for_its_shards(tmp_path):
    (folder := tmp_path / "model").mkdir()
    safetensors.torch.save_file({"a": torch.tensor([1.5])}, folder / "1.safetensors")
    safetensors.torch.save_file({"b": torch.tensor([2.5])}, tmp_path / "blob")
    (folder / "2.safetensors").symlink_to(tmp_path / "blob")  # as in Hugging Face's cache
    source = read_path(index_of(folder, a="1.safetensors", b="2.safetensors"))
    assert {name: values_of(source, name).tolist() for name in source.loaders} == {
        "a": [1.5],
        "b": [2.5],
    }
    for name, words in {
        "../blob": "outside the folder",
        str(tmp_path / "blob"): "outside the folder",
        "3.safetensors": "'3.safetensors' is missing",
        "1.safetensors": "no tensor is named 'b'",
        "model.safetensors.index.json": "index of a model's shards",
    }.items():
        with pytest.raises(InputError, match=words):
            read_path(index_of(folder, b=name))


@pytest.mark.slow
@pytest.mark.parametrize("between", [",", " ", "\n", '","'])
def test_memory_is_a_few_times_the_text_whatever_its_shape(between):
    quote = '"' * between.startswith('"')
    words = [f"{n / 7:.8f}" for n in range(300_000)]
    data = (quote + between.join(words) + quote).encode()
    tracemalloc.start()
    source = read_bytes("x.csv", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(data)
    assert values_of(source).tolist() == list(map(float, words))


def test_a_long_row_keeps_its_labels():
    names = ",".join(f"c{n}" for n in range(50_000))
    rows = [f"{name}," + ",".join(f"{n}.5" for n in range(50_000)) for name in ("cat", "dog")]
    tensor = read_text("\n".join([f"name,{names}", *rows])).loaders[""]()
    assert (tensor.labels.rows, tensor.labels.columns[-1]) == (["cat", "dog"], "c49999")
    assert np.array_equal(tensor.stored, np.tile(np.arange(50_000) + 0.5, (2, 1)))


def npy_claiming(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    return written(np.lib.format.write_array_header_1_0, header) + bytes(8)


def safetensors_claiming(**entry):
    header = json.dumps({"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]} | entry})
    return struct.pack("<Q", len(header)) + header.encode() + bytes(8)


def archive_of(name, content):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)

    return written(save)


SAFETENSORS = safetensors.torch.save({"x": torch.ones(40)})
REFUSALS = [
    ("x.txt", "1 ... 5 ... 9", "leaves values out"),
    ("x.txt", "[[1, ..., 2], [3, 4]]", "leaves values out"),
    ("x.txt", "[[1, 2], [3", "truncated"),
    ("x.txt", "[[1, 2], [3]]", "unequal lengths, 2 and 1"),
    ("x.txt", "[1, [2]]", "outside the rows|side by side"),
    ("x.txt", "[1, 2] 3", "'3' stands outside"),
    ("x.txt", "1, 2, [3]", "stands before the array"),
    ("x.txt", "[1,, 2]", "a cell is empty"),
    ("x.txt", "[" * 99 + "1" + "]" * 99, "nest more than 32"),
    ("x.txt", repr(np.zeros((0, 3))), "the array is empty"),
    ("x.json", "[]", "the array is empty"),
    ("x.json", '{"a": [1], "a": [2]}', "used twice"),
    ("x.json", '{"a": [1, 2', "not whole JSON"),
    ("x.json", "{}", "holds no arrays"),
    ("x.csv", "", "the file is empty"),
    ("x.csv", "a,b\n", "holds no numbers"),
    ("x.csv", "1,5\n2,5", "'1,5' could be one number or several"),
    ("x.csv", "1,234;2,345", "'1,234' could be read in two ways"),
    ("x.csv", "1,5;2.5", "decimal point where"),
    ("x.csv", "1.0,2.0\n\n3.0\n4.0,5.0", "line 3: it has 1 cells"),
    ("x.csv", "1.0,oops,3.0\n4.0,5.0,6.0", "line 1: 'oops' is not a number"),
    ("x.csv", "N/A\n1.5\n2.5", "line 1: 'N/A' is not a number"),
    ("x.csv", "#NUM!\n1.5", "line 1: '#NUM!' is not a number"),
    ("x.csv", "1.5\n1e999", "too large even for FP64"),
    ("x.csv", "µs\n1.5".encode("cp1252"), "not UTF-8 or UTF-16"),
    ("x.npy", npy(CLEAN)[:-8], "truncated: it has 168 of the 176 bytes"),
    ("x.npy", npy(CLEAN)[:30], "truncated"),
    ("x.npy", npy(CLEAN) * 2, "176 bytes follow the array"),
    ("x.npy", npy(np.zeros((0, 3))), "the array is empty"),
    ("x.npy", npy(CLEAN.astype(ml_dtypes.bfloat16)), "without its type.*bf16"),
    ("x.npy", npy(np.array(["a"])), "not supported"),
    ("x.npy", npy(np.array([{}])), "pickle"),
    ("x.npy", npy_claiming((10**6, 10**6)), "more than the limit of 1 TiB"),
    ("x.npy", npy_claiming((-1,)), "impossible shape"),
    ("x.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\x7f", "header claims more than 10,000"),
    ("x.npy", "1,2,3", "not a .npy"),
    ("x.npz", written(np.savez, x=CLEAN)[:-30], "truncated or damaged"),
    ("x.npz", written(np.savez, x=CLEAN).replace(CLEAN.tobytes()[:8], bytes(8)), "damaged"),
    ("x.xlsx", archive_of("sheet.xml", "1"), "not an .npz"),
    ("x.safetensors", SAFETENSORS[:-4], "truncated"),
    ("x.safetensors", struct.pack("<Q", 2**40) + b"{}", "header claims more than"),
    ("x.safetensors", safetensors_claiming(shape=[10**9]), "does not fit its bytes"),
    ("x.safetensors", safetensors_claiming(data_offsets=[0, 2**50]), "limit of 1 TiB"),
    ("x.safetensors", safetensors_claiming(data_offsets=None), "header is damaged"),
    ("x.safetensors", safetensors_claiming(dtype="F4"), "does not fit its bytes"),
    ("x.safetensors", safetensors_claiming(dtype="F6_E2M3"), "F6_E2M3 is not supported"),
    ("x.bin", bytes(8), "do not say their type"),
    ("x.pkl", pickle.dumps([1.0]), "pickle"),
    ("x.dat", pickle.dumps(CLEAN), "pickle"),
    ("model.bin", written(lambda file: torch.save(torch.ones(2), file)), "pickle"),
    (
        "model.bin",
        written(lambda file: torch.save([1], file, _use_new_zipfile_serialization=False)),
        "pickle",
    ),
]


@pytest.mark.parametrize(("name", "data", "message"), REFUSALS, ids=[case[2] for case in REFUSALS])
def test_what_cannot_be_read_is_named(name, data, message):
    with pytest.raises(InputError, match=message):
        everything_in(name, data.encode() if isinstance(data, str) else data)


def test_bare_values_that_do_not_divide_up_are_refused():
    with pytest.raises(InputError, match="7 bytes are no whole number of float32"):
        everything_in("x.bin", bytes(7), dtype="float32")
    with pytest.raises(InputError, match="do not fill the shape"):
        everything_in("x.bin", bytes(8), dtype="float32", shape=(3,))


def test_an_archive_that_claims_too_much_is_refused_before_it_is_unpacked():
    data = archive_of("x.npy", npy(np.zeros(2**20)))
    tracemalloc.start()
    with pytest.raises(InputError, match="more than the limit of 1 MiB"):
        everything_in("x.npz", data, most_unpacked=2**20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**19


WHOLE_FILES = [
    ("x.npy", npy(CLEAN)),
    ("x.npz", written(np.savez_compressed, x=CLEAN)),
    ("x.safetensors", SAFETENSORS),
    ("x.txt", repr(CLEAN.astype("f4")).encode()),
    ("x.csv", b'a;b\n"1,5";2\n3;4\n'),
    ("x.txt", b"     a    b\nx  1.5  2.5\n..  ...  ...\ny  3.5  4.5\n\n[9 rows x 2 columns]"),
    ("x.txt", b"0.01 *\n 1.5 2.5\n[ CPUFloatType{1,2} ]"),
    ("x.csv", b"# note\n,0,1\n0,1.5,\n,,\n1,2.5,3.5\n"),
    ("x.json", b'{"a": [[1.5, 2]], "b": {"c": 1}}'),
]


@given(st.sampled_from(WHOLE_FILES), st.integers(0, 300), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(file, place, noise, cut):
    name, data = file
    place %= len(data)
    try:
        read = everything_in(name, data[:place] + noise + data[place + cut :])
    except InputError as error:
        read = str(error)
        assert "\n" not in read
    assert read
