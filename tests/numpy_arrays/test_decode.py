"""Decoding and converting into numpy arrays."""

import tracemalloc
from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest

import tercel
from support.formats import FORMATS

np = pytest.importorskip("numpy")
NDArray = pytest.importorskip("numpy.typing").NDArray

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
Floats, Ints = NDArray[np.float64], NDArray[np.int64]
Points = np.ndarray[tuple[int, Literal[2]], np.dtype[np.float64]]


@pytest.fixture(params=[*FORMATS, None], ids=lambda fmt: fmt.name if fmt else "convert")
def read(request):
    """Takes a plain value through a format, or through convert, as a field named `v`."""
    fmt = request.param

    def read(value, annotation, **options):
        holder = tercel.defstruct("Holder", [("v", annotation)])
        if fmt is None:
            return tercel.convert({"v": value}, holder, **options).v
        return fmt.decode(fmt.encode({"v": value}), type=holder, **options).v

    read.holds_uint64 = fmt is None or fmt.int_range[1] >= 2**64 - 1
    return read


def assert_same(got, expected):
    assert type(got) is np.ndarray
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert np.array_equal(got, expected, equal_nan=got.dtype.kind == "f")


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip(read, dtype):
    array = np.frombuffer(np.random.default_rng(0).bytes(8000), dtype)
    if dtype == "?":
        array = array.view("u1") > 127
    elif dtype == "u8" and not read.holds_uint64:
        array = array >> np.uint64(1)
    array = array[np.isfinite(array)][:600]
    for shaped in array, array.reshape(-1, 2), array.reshape(5, 1, 120), array[:1].reshape(()):
        got = read(shaped.tolist(), NDArray[array.dtype.type])
        assert_same(got, shaped)
        assert got.flags.writeable and got.flags.owndata and got.flags.c_contiguous
        assert_same(read(shaped, NDArray[array.dtype.type]), shaped)


@pytest.mark.parametrize(
    ("value", "annotation", "expected"),
    [
        ([], Ints, np.zeros(0, "i8")),
        ([[], []], Floats, np.zeros((2, 0))),
        ([], Points, np.zeros((0, 2))),
        ([[1, 2.5]], Points, np.array([[1, 2.5]])),
        ([], np.ndarray, np.zeros(0)),
        ([True, False], np.ndarray, np.array([True, False])),
        ([[1], [-2]], NDArray[Any], np.array([[1], [-2]], "i8")),
        ([[1, -2], [0.5, 3]], NDArray, np.array([[1, -2], [0.5, 3]])),
        ([1], NDArray[np.floating], np.ones(1)),
        ([1], NDArray[np.integer[Any]], np.ones(1, "i8")),
        ([1], NDArray[np.number], np.ones(1, "i8")),
        ([1.5], NDArray[np.longdouble], np.array([1.5], np.longdouble)),
        ([1.5], NDArray[np.complex64], np.array([1.5], "c8")),
        ([65519.0, 1e-30], NDArray[np.float16], np.array([65504, 0], "f2")),
        ([1], Floats | None, np.ones(1)),
        ([1], Annotated[str | Floats, tercel.Untagged], np.ones(1)),
        ([0.5], Annotated[Ints | Floats, tercel.Untagged], np.array([0.5])),
    ],
)
def test_dtype_and_shape(read, value, annotation, expected):
    assert_same(read(value, annotation), expected)


def test_among_other_types(read):
    assert read(None, Floats | None) is None
    got = read({"a": [[1], [2, 3]]}, dict[str, list[Ints]])
    assert [array.tolist() for array in got["a"]] == [[1], [2, 3]]


@pytest.mark.parametrize(
    ("value", "annotation", "message", "path"),
    [
        ([[1, 2], [3]], Ints, "Expected `array` of length 2, got 1", (1,)),
        ([[[1]], [[2, 3]]], Ints, "Expected `array` of length 1, got 2", (1, 0)),
        ([[], [1]], Ints, "Expected `array` of length 0, got 1", (1,)),
        ([[], [[]]], Ints, "Expected `int`, got `array`", (1, 0)),
        ([[1], 2], Ints, "Expected `array`, got `int`", (1,)),
        ([1, [2]], Floats, "Expected `float`, got `array`", (1,)),
        ([[1, 2, 3]], Points, "Expected `array` of length 2, got 3", (0,)),
        ([1, 2], Points, "Expected `array`, got `int`", (0,)),
        ([1, 1.0], Ints, "Expected `int`, got `float`", (1,)),
        ([1, True], Ints, "Expected `int`, got `bool`", (1,)),
        ([True, 1], NDArray[np.bool_], "Expected `bool`, got `int`", (1,)),
        ([True, 1], np.ndarray, "Expected `bool`, got `int`", (1,)),
        ([1, True], np.ndarray, "Expected `int | float`, got `bool`", (1,)),
        ([1.5, None], Floats, "Expected `float`, got `null`", (1,)),
        ([["1"]], Floats, "Expected `float`, got `str`", (0, 0)),
        ([{}], Floats, "Expected `float`, got `object`", (0,)),
        ("a", Floats, "Expected `array`, got `str`", ()),
        (None, Floats, "Expected `array`, got `null`", ()),
        ([[127, 128]], NDArray[np.int8], "Number out of range for `int8`", (0, 1)),
        ([-128, -129], NDArray[np.int8], "Number out of range for `int8`", (1,)),
        ([0, -1], NDArray[np.uint64], "Number out of range for `uint64`", (1,)),
        ([2**32], NDArray[np.uint32], "Number out of range for `uint32`", (0,)),
        ([1.0, 1e39], NDArray[np.float32], "Number out of range for `float32`", (1,)),
        ([1, -65520], NDArray[np.float16], "Number out of range for `float16`", (1,)),
        (["a"], NDArray[np.str_], "Only arrays of numbers or bools can be decoded", ()),
    ],
)
def test_refusals(read, value, annotation, message, path):
    with pytest.raises(tercel.ValidationError) as caught:
        read(value, annotation)
    assert str(caught.value).replace("`None`", "`null`").startswith(message)
    assert caught.value.path == ("v", *path)


def test_ints_beyond_int64(read):
    if not read.holds_uint64:
        pytest.skip("the format has none")
    assert_same(read([1, 2**63], np.ndarray), np.array([1, 2**63], "u8"))
    assert_same(read([2**63, 0.5], np.ndarray), np.array([2**63, 0.5]))
    assert_same(read([2**63], Floats), np.array([2.0**63]))
    for value, annotation in ([2**63], Ints), ([-1, 2**63], np.ndarray), ([2**63, -1], np.ndarray):
        with pytest.raises(tercel.ValidationError, match="out of range"):
            read(value, annotation)


def test_strict_false(read):
    assert_same(read([None, "1.5", 2], Floats, strict=False), np.array([np.nan, 1.5, 2]))
    assert_same(read(["1", 2.0], Ints, strict=False), np.array([1, 2], "i8"))
    assert_same(read([0, "true"], NDArray[np.bool_], strict=False), np.array([False, True]))


def test_all_errors_has_the_first_of_each_array(read):
    with pytest.raises(tercel.ValidationError) as caught:
        read([["a", "b"], [1], [[1], []]], list[Ints], all_errors=True)
    assert [error.path for error in caught.value.errors] == [("v", 0, 0), ("v", 2, 1)]


def test_the_hook_is_asked_first(read):
    def decline(annotation, value):
        raise NotImplementedError

    assert_same(read([1], Floats, dec_hook=lambda _, value: np.array(value * 2)), np.array([1, 1]))
    assert_same(read([1], Floats, dec_hook=decline), np.ones(1))
    assert read([1], Floats, type_hooks={np.ndarray: tuple}) == (1,)


def test_hooks_for_numbers_do_not_see_elements(read):
    assert_same(read([1, 2.5], Floats, type_hooks={float: str, int: str}), np.array([1, 2.5]))


@pytest.mark.parametrize("dtype", DTYPES)
def test_scalars(read, dtype):
    scalar = np.dtype(dtype).type
    got = read(scalar(1), scalar)
    assert type(got) is scalar and got == 1


@pytest.mark.parametrize(("value", "scalar"), [(-1, np.uint8), (1e39, np.float32)])
def test_scalars_out_of_range(read, value, scalar):
    with pytest.raises(tercel.ValidationError, match=f"out of range for `{scalar.__name__}`"):
        read(value, scalar)


def test_depth(read):
    value = 1
    for _ in range(65):
        value = [value]
    with pytest.raises(tercel.ValidationError, match="at most 64 dimensions"):
        read(value, Ints)


def test_max_depth_counts_dimensions():
    assert tercel.json.decode(b"[[1]]", type=Ints, max_depth=2).shape == (1, 1)
    with pytest.raises(RecursionError):
        tercel.json.decode(b"[[[1]]]", type=Ints, max_depth=2)


def test_every_prefix_is_refused(fmt):
    data = fmt.encode({"v": np.arange(80.0).reshape(8, 10)})
    for size in range(len(data)):
        with pytest.raises(tercel.DecodeError):
            fmt.decode(data[:size], type=dict[str, Floats])


def test_a_stream_of_arrays(fmt):
    data = b"".join(fmt.encode({"v": np.arange(size)}) for size in range(3))
    records = fmt.load_iter([data], type=dict[str, Ints])
    assert [record["v"].tolist() for record in records] == [[], [0], [0, 1]]


def test_yaml_and_toml():
    pytest.importorskip("yaml"), pytest.importorskip("tomli_w")
    array = np.array([[0.1, 2]], "f4")
    for module in tercel.yaml, tercel.toml:
        data = module.encode({"v": array})
        assert module.decode(data) == {"v": [[0.1, 2.0]]}
        assert_same(module.decode(data, type=dict[str, NDArray[np.float32]])["v"], array)


def test_json_errors_have_a_position():
    with pytest.raises(tercel.ValidationError) as caught:
        tercel.json.decode(b"[[1, 2],\n [3, 300]]", type=NDArray[np.uint8])
    assert (caught.value.lineno, caught.value.colno) == (2, 6)
    with pytest.raises(tercel.DecodeError, match="trailing comma"):
        tercel.json.decode(b"[1,]", type=Ints)


def test_json_numbers_that_need_care():
    text = b"[1e-320, 0.%s, 1%s, NaN, -Infinity]" % (b"3" * 40, b"0" * 30)
    expected = np.array([1e-320, 1 / 3, 1e30, np.nan, -np.inf])
    assert_same(tercel.json.decode(text, type=Floats, allow_nan=True), expected)
    for annotation in Floats, Ints, np.ndarray:
        with pytest.raises(tercel.ValidationError, match="out of range"):
            tercel.json.decode(b"[1%s]" % (b"0" * 400), type=annotation)


@pytest.mark.parametrize(("scalar", "bits"), [(np.float32, 24), (np.float16, 11)])
def test_text_is_rounded_once(scalar, bits):
    """These all round to the double that is half-way between two narrow floats."""
    for low in 1.0, 1 + 2.0 ** (1 - bits):
        high, tie = low + 2.0 ** (1 - bits), Decimal(low + 2.0**-bits)
        text = f"[{tie - Decimal('1e-25')}, {tie}, {tie + Decimal('1e-25')}]"
        got = tercel.json.decode(text, type=NDArray[scalar])
        assert got.tolist() == [low, float(scalar(float(tie))), high]


def test_the_float32_that_does_not_survive_a_double():
    value = np.array([0x15AE43FD], "u4").view("f4")
    assert tercel.json.encode(value) == b"[7.038531e-26]"
    assert_same(tercel.json.decode(b"[7.038531e-26]", type=NDArray[np.float32]), value)


def test_no_object_for_each_number(fmt):
    data = fmt.encode({"v": np.arange(50_000) / 3})
    decoder = fmt.Decoder(dict[str, NDArray[np.float32]])
    decoder.decode(data)
    tracemalloc.start()
    decoder.decode(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 13


def test_convert_takes_arrays():
    array = np.arange(4, dtype="f4").reshape(2, 2)
    for annotation in NDArray[np.float32], NDArray[np.floating], np.ndarray:
        assert tercel.convert(array, annotation) is array
    assert_same(tercel.convert(array, Points), array.astype("f8"))
    assert_same(tercel.convert([array[0], (np.int8(2), 3)], Floats), array.astype("f8"))
    assert_same(tercel.convert(np.arange(3), NDArray[np.uint8]), np.arange(3, dtype="u1"))


@pytest.mark.parametrize(
    ("array", "annotation", "message"),
    [
        (np.array([1, 256]), NDArray[np.uint8], "out of range for `uint8` - at `$[1]`"),
        (np.array([1, 1e39]), NDArray[np.float32], "out of range for `float32` - at `$[1]`"),
        (np.array([1.5]), Ints, "Expected `int`, got `float` - at `$[0]`"),
        (np.array([True]), Floats, "Expected `float`, got `bool` - at `$[0]`"),
        (np.zeros((1, 3)), Points, "of length 2, got 3 - at `$[0]`"),
        (np.array([1], "m8[ns]"), NDArray[np.integer], "got `numpy.ndarray`"),
    ],
)
def test_convert_refuses_arrays_that_do_not_fit(array, annotation, message):
    with pytest.raises(tercel.ValidationError) as caught:
        tercel.convert(array, annotation)
    assert str(caught.value).endswith(message)


def test_convert_survives_a_list_that_is_emptied():
    class Emptying(np.ndarray):
        def tolist(self):
            rows.clear()
            return [1]

    rows = [np.ones(1).view(Emptying), [2], [3]]
    assert tercel.convert(rows, Ints).tolist() == [[1]]


def test_inspect_calls_it_custom():
    assert tercel.inspect.type_info(Floats) == tercel.inspect.CustomType(np.ndarray)


def test_schema():
    jsonschema = pytest.importorskip("jsonschema")
    row = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
    assert tercel.json.schema(Points) == {"type": "array", "items": row}
    assert tercel.json.schema(Floats, schema_hook=lambda cls: {"a": 1}) == {"a": 1}
    with pytest.raises(TypeError, match="Only arrays of numbers"):
        tercel.json.schema(NDArray[np.str_])

    small = NDArray[np.uint8]
    schema = tercel.json.schema(tuple[small, small | None, np.ndarray])
    assert list(schema["$defs"]) == ["NDArray_uint8", "NDArray_generic"]
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    assert is_valid([[[0, 255]], None, [True]])
    assert not is_valid([[[256]], None, []])
    assert not is_valid([[], [1.5], []])
    assert not is_valid([[], None, ["a"]])
