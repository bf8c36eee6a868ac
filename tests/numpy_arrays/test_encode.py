"""numpy's arrays and scalars encode as the lists and numbers that they hold."""

import sys
from datetime import date, datetime, timedelta

import pytest

import tercel
from support.child import run_code

np = pytest.importorskip("numpy")

INTS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
LAYOUTS = {
    "flat": lambda a: a,
    "reversed": lambda a: a[::-3],
    "pairs": lambda a: a.reshape(-1, 2),
    "cube": lambda a: a.reshape(4, 6, 15),
    "transposed": lambda a: a.reshape(4, 6, 15).T,
    "sliced": lambda a: a.reshape(4, 6, 15)[::-1, 1:5:2, 3:],
    "broadcast": lambda a: np.broadcast_to(a[:70], (3, 1, 70)),
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1),
    "0-d": lambda a: a[7:8].reshape(()),
    "scalar": lambda a: a[7],
    "empty": lambda a: a[:0],
    "empty rows": lambda a: a[:0].reshape(2, 0, 3),
}


def sample(dtype):
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(360) < 0.5
    if dtype.kind == "f":
        # Quarters have the same shortest digits at every width.
        values = rng.integers(-200, 200, 360) / 4 if dtype.itemsize < 8 else rng.normal(size=360)
        return values.astype(dtype)
    limits = np.iinfo(dtype)
    least, most = limits.min, min(limits.max, 2**63 - 1)
    return np.array([least, most, *rng.integers(least, most, 358).tolist()], dtype)


@pytest.mark.parametrize("dtype", ["?", *INTS, "f2", "f4", "f8"])
@pytest.mark.parametrize("order", "<>")
def test_every_layout_is_as_its_list(fmt, dtype, order):
    for name, lay_out in LAYOUTS.items():
        array = lay_out(sample(order + dtype))
        assert fmt.dumps(array) == fmt.dumps(array.tolist()), name
        assert repr(tercel.to_builtins(array)) == repr(array.tolist()), name


def test_known_text():
    assert tercel.json.encode(np.arange(6, dtype=">i4").reshape(2, 3).T) == b"[[0,3],[1,4],[2,5]]"
    assert tercel.json.encode(np.array(["NaT"], "M8[s]")) == b"[null]"
    assert tercel.json.encode(np.array([0.1, 3e38, -0.0], "f4")) == b"[0.1,3e38,-0.0]"
    assert tercel.json.encode(np.array([2, 0], "u1").view(bool)) == b"[true,false]"


@pytest.mark.parametrize("options", [{"indent": 2}, {"canonical": True}, {"nan": "literal"}])
def test_json_options(options):
    array = np.array([[0.0, 1e21, 1e-7], [2.5, -1.0, np.inf if "nan" in options else 5]])
    assert tercel.json.encode(array, **options) == tercel.json.encode(array.tolist(), **options)


def test_output_that_outgrows_its_buffer(fmt):
    for array in np.random.default_rng(1).random((9000, 3)), np.zeros((70_000, 0)):
        buffer = bytearray()
        fmt.Encoder().encode_into(fmt.wrap(array), buffer)
        assert buffer == fmt.dumps(array) == fmt.dumps(array.tolist())


def test_dump_writes_a_large_array_in_pieces(fmt):
    class Target(list):
        def write(self, data):
            self.append(bytes(data))
            return len(data)

    array = np.random.default_rng(1).random((100_000, 2))
    for options in [{}, {"typed_arrays": True}] if fmt.name == "cbor" else [{}]:
        for value in array, array.T:
            pieces = Target()
            fmt.dump(fmt.wrap(value), pieces, **options)
            assert b"".join(pieces) == fmt.dumps(value, **options)
            assert len(pieces) > 1 or fmt.needs_document


def narrow_floats():
    bits = np.random.default_rng(2).integers(0, 2**32, 50_000, dtype="u4")
    powers = np.arange(255, dtype="u4") << 23
    tens = (10.0 ** np.arange(-45, 39)).astype("f4").view("u4")
    edges = np.concatenate([bits, np.arange(300, dtype="u4"), powers, powers - 1, powers + 1, tens])
    return [edges.view("f4"), np.arange(2**16, dtype="u2").view("f2")]


@pytest.mark.parametrize("array", narrow_floats(), ids=["float32", "float16"])
def test_narrow_floats_print_their_own_shortest_digits(array):
    array = array[np.isfinite(array)]
    shortest = [float(np.format_float_scientific(value)) for value in array]
    assert tercel.json.encode(array) == tercel.json.encode(shortest)
    assert tercel.to_builtins(array) == shortest
    annotation = np.ndarray[tuple[int], np.dtype[array.dtype.type]]
    assert (
        tercel.json.decode(tercel.json.encode(array), type=annotation).tobytes() == array.tobytes()
    )


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x,
        lambda x: np.ma.array([x, x], mask=[0, 1]),
        lambda x: np.array([(x,)], [("a", "f4")]),
    ],
)
def test_float32_is_short_in_text_and_exact_in_binary(wrap):
    value = wrap(np.float32(0.1))
    assert b"0.1" in tercel.json.encode(value) and b"0.10" not in tercel.json.encode(value)
    assert "0.10000000149011612" in repr(tercel.msgpack.decode(tercel.msgpack.encode(value)))


def test_the_largest_unsigned(fmt):
    array = np.array([[1], [2**64 - 1]], "u8")
    if fmt.int_range[1] >= 2**64 - 1:
        assert fmt.round_trip(array) == [[1], [2**64 - 1]]
    else:
        with pytest.raises(tercel.EncodeError) as caught:
            fmt.dumps(array)
        assert "[1][0]" in caught.value.__notes__[0]


def test_an_error_gives_the_path_to_the_element():
    array = np.zeros((3, 50))
    array[2, 31] = np.nan
    with pytest.raises(tercel.EncodeError, match="NaN") as caught:
        tercel.json.encode([array], nan="error")
    assert "$[0][2][31]" in caught.value.__notes__[0]


OTHERS = [
    (np.array(["2024-02-29", "NaT"], "M8[D]"), [date(2024, 2, 29), None]),
    (np.array([["2024-02"]], "M8[M]"), [[date(2024, 2, 1)]]),
    (np.array(["2024-02-29T01:02"], ">M8[m]"), [datetime(2024, 2, 29, 1, 2)]),
    (np.datetime64("1969-12-31T23:59:59.123456789"), datetime(1969, 12, 31, 23, 59, 59, 123456)),
    (np.datetime64("NaT", "ns"), None),
    (np.timedelta64("NaT", "s"), None),
    (np.datetime64(1 - 2**63, "ns"), datetime(1677, 9, 21, 0, 12, 43, 145224)),
    (np.array([3, "NaT"], ">m8[500ns]"), [timedelta(microseconds=1), None]),
    (np.array([90, "NaT"], "m8[s]"), [timedelta(seconds=90), None]),
    (np.timedelta64(1500, "ns"), timedelta(microseconds=1)),
    (np.array([["a", "é"]]), [["a", "é"]]),
    (np.str_("a"), "a"),
    (np.array([b"ab", b"c"]), [b"ab", b"c"]),
    (np.bytes_(b"a\0"), b"a\0"),
    (np.void(b"abc"), b"abc"),
    (np.array([None, {"a": np.int8(1)}], object), [None, {"a": 1}]),
    (np.array([1.5], np.longdouble), [1.5]),
    (np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [0, 0]]), [[1, None], [3, 4]]),
    (np.ma.array([1.5, 2]), [1.5, 2.0]),
    (np.ma.array(np.array([0, 1], "M8[ns]"), mask=[0, 1]), [datetime(1970, 1, 1), None]),
    (np.ma.masked, None),
    (np.arange(2).view(type("Sub", (np.ndarray,), {})), [0, 1]),
    (np.array([(1, [2, 3])], [("a", "i1"), ("b", "f8", 2)]), [{"a": 1, "b": [2.0, 3.0]}]),
    (np.array([((1,),)], [("a", [("b", "i1")])])[0], {"a": {"b": 1}}),
    (np.rec.array([(1, "x")], names="n,s"), [{"n": 1, "s": "x"}]),
    (np.ma.array([(1, 2)], [("a", "i1"), ("b", "i1")], mask=[(0, 1)]), [{"a": 1, "b": None}]),
]


@pytest.mark.parametrize(("value", "plain"), OTHERS, ids=range(len(OTHERS)))
def test_what_is_not_just_numbers(fmt, value, plain):
    assert fmt.dumps(value) == fmt.dumps(plain)
    assert tercel.to_builtins(value) == tercel.to_builtins(plain)


@pytest.mark.parametrize("value", [np.array([1j]), np.complex64(1), np.timedelta64(1, "M")])
def test_unsupported_dtypes(fmt, value):
    with pytest.raises(TypeError, match=r"dtype (complex|timedelta64\[M\])") as caught:
        fmt.encode({"a": [value]})
    assert "[0]" in caught.value.__notes__[0]


def test_values_that_python_cannot_hold(fmt):
    with pytest.raises(tercel.EncodeError, match=r"10000-01-01.* is out of range"):
        fmt.dumps(np.array(["10000-01-01"], "M8[s]"))
    if np.finfo(np.longdouble).nmant > 52:
        with pytest.raises(tercel.EncodeError, match="every digit"):
            fmt.dumps(np.longdouble(1) / 3)


def test_scalars_as_keys(fmt):
    keys = {np.int16(1): 0, np.float32(2.5): 1, np.str_("a"): 2, np.datetime64("2020-01-01"): 3}
    assert fmt.encode(keys) == fmt.encode({1: 0, 2.5: 1, "a": 2, date(2020, 1, 1): 3})


@pytest.mark.parametrize("value", [np.arange(2), np.float64(1), np.ma.array([1])])
def test_the_hook_is_asked_first_and_once(fmt, value):
    seen = []

    def decline(obj):
        seen.append(obj)
        raise NotImplementedError

    assert fmt.round_trip(value, enc_hook=lambda obj: "hooked") == "hooked"
    assert fmt.round_trip(value, type_hooks={type(value): lambda obj: "typed"}) == "typed"
    assert fmt.round_trip(value, enc_hook=decline) == value.tolist()
    assert len(seen) == 1 and seen[0] is value
    with pytest.raises(NotImplementedError):
        fmt.dumps(np.array([1j]), enc_hook=decline)


def test_builtin_types_leaves_an_array_alone():
    array = np.arange(3)
    assert tercel.to_builtins([array], builtin_types=[np.ndarray])[0] is array


def test_nesting_counts_dimensions_and_cycles(fmt):
    cycle = np.empty(1, object)
    cycle[0] = cycle
    deep = np.zeros((1,) * 30)
    for _ in range(1000):
        deep = [deep]
    for value in cycle, deep:
        with pytest.raises(RecursionError):
            fmt.dumps(value)
    cycle[0] = None


def test_the_buffer_is_released():
    array = np.array([1.0, np.nan])
    before = sys.getrefcount(array)
    tercel.json.encode(array)
    with pytest.raises(tercel.EncodeError):
        tercel.json.encode(array, nan="error")
    assert sys.getrefcount(array) == before


def test_numpy_is_never_imported():
    code = """
import collections, pathlib, sys, tercel
class Lookalike:
    __array_interface__ = {}
tercel.cbor.encode(Lookalike(), enc_hook=repr, typed_arrays=True)
tercel.json.decode(b'["a"]', type=collections.deque[pathlib.Path])
print(tercel.cbor.decode(bytes.fromhex("d840420102")), "numpy" in sys.modules)
"""
    assert run_code(code) == "[1, 2] False\n"
