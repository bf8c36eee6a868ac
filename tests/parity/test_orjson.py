"""`tercel.compat.orjson` against orjson."""

import dataclasses
import json
import pickle
from datetime import datetime, time, timedelta, timezone, tzinfo

import pytest

from support.values import Values, mutations, nested, strings_with_specials
from support.zoo import Loose, Opaque, Recorder, Zoo, outcome, unwrap
from tercel.compat import orjson as ours

theirs = pytest.importorskip("orjson")


def assert_same_bytes(value, **options):
    assert outcome(ours.dumps, value, **options) == outcome(theirs.dumps, value, **options)


def test_the_same_names_and_flags():
    assert set(ours.__all__) >= set(theirs.__all__)
    for name in (name for name in dir(theirs) if name.startswith("OPT_")):
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.JSONEncodeError is TypeError
    assert issubclass(ours.JSONDecodeError, json.JSONDecodeError)
    assert pickle.loads(pickle.dumps([ours.dumps, ours.loads])) == [ours.dumps, ours.loads]


@pytest.mark.parametrize("strangeness", [0, 0.05, 0.4])
def test_every_combination_of_flags(strangeness):
    written = 0
    for option in range(1 << 12):
        zoo = Zoo(option, strangeness)
        value = [zoo.value(2), zoo.document(1)]
        hooks = Recorder(unwrap), Recorder(unwrap)
        mine, expected = (
            outcome(
                library.dumps, value, option=option, **({"default": hook} if option % 7 else {})
            )
            for library, hook in zip((ours, theirs), hooks, strict=True)
        )
        if expected[0] == "returned":
            assert (mine, hooks[0].calls) == (expected, hooks[1].calls), (option, value)
            written += 1
        else:
            # Of several faults in one value, they may come to a different one first.
            assert mine[0] == expected[0], (option, value)
    assert written > 500


def test_each_refusal_has_the_same_message():
    zoo = Zoo(1, 1)
    for _ in range(3000):
        scalar, option = zoo.choice([zoo.strange_scalar, zoo.integer])(), zoo.randrange(1 << 12)
        assert_same_bytes(scalar, option=option)
        assert_same_bytes({scalar: 1}, option=option)


@pytest.mark.parametrize("width", ["ascii", "latin1", "ucs2", "ucs4"])
def test_strings(width):
    assert_same_bytes(strings_with_specials(width))


def test_floats_at_every_scale():
    values = Values(0)
    floats = [float(f"{digits}e{power}") for power in range(-325, 309) for digits in (1, 1.25)]
    floats += [values.double() for _ in range(20_000)]
    assert_same_bytes(floats)
    assert_same_bytes(dict.fromkeys(floats, 0), option=ours.OPT_NON_STR_KEYS)


@pytest.mark.parametrize("depth", [253, 254, 255, 256, 2000])
@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: {"a": x}, Loose, Opaque])
def test_limits_of_nesting(depth, wrap):
    assert_same_bytes(nested(depth, wrap, 1), default=unwrap)


def test_a_cycle_and_a_failing_default():
    cycle = []
    cycle.append(cycle)
    assert_same_bytes(cycle)
    with pytest.raises(TypeError, match="not JSON serializable: set") as caught:
        ours.dumps({1}, default=unwrap)
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize("content", [b'{"a": 1}', "é", b"", b"not json", "\ud800", 1, bytearray()])
def test_fragments(content):
    mine, expected = (
        outcome(library.dumps, {"k": [library.Fragment(content)]}, option=library.OPT_INDENT_2)
        for library in (ours, theirs)
    )
    assert mine == expected


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ((), {}),
        ((1, None, None), {}),
        (({1}, str, 1024), {}),
        ((1,), {"option": 1 << 12}),
        ((1,), {"option": -1}),
        ((1,), {"option": True}),
        ((1,), {"option": "1"}),
        ((1,), {"indent": 2}),
        ((1, str), {"default": str}),
        (({1},), {"default": 3}),
    ],
)
def test_arguments(arguments, options):
    assert outcome(ours.dumps, *arguments, **options) == outcome(
        theirs.dumps, *arguments, **options
    )


def test_numpy():
    np = pytest.importorskip("numpy")
    bits = np.random.default_rng(0).bytes(4800)
    codes = [kind + size for kind in "iuf" for size in "248"] + ["i1", "u1", ">i4", "c8"]
    arrays = [np.frombuffer(bits, code) for code in codes]
    arrays += [np.array([True, False] * 3), np.array(["a"] * 6), np.array([None] * 6)]
    moments = np.array(["2021-01-02T03:04:05.172", "1970-01-01", "1999-12-31T23:59"] * 2, "M8[ns]")
    units = [*"YMWDhms", "ms", "us", "ns"]
    arrays += [moments.astype(f"M8[{unit}]") for unit in units]
    numpy = ours.OPT_SERIALIZE_NUMPY
    for array in arrays:
        for value in (
            array,
            array.reshape(2, -1, 3),
            array[::2],
            array[:0],
            array[0],
            array[:1, None],
        ):
            for option in 0, numpy, numpy | 1 | 2, numpy | 2 | 8 | 128:
                assert_same_bytes({"a": value}, option=option)
                assert_same_bytes(value, option=option, default=lambda obj: "default")


@pytest.mark.parametrize("seed", range(4))
def test_loads_on_damaged_documents(seed):
    values = Values(seed)
    for _ in range(150):
        text = json.dumps(values.value(2), ensure_ascii=values.random() < 0.5).encode()
        alphabet = b'{}[]",:\\u0123456789.eE+- \ntfnd\x00\xff\xc3'
        for data in [text, *mutations(text, seed, 30, alphabet)]:
            mine, expected = outcome(ours.loads, data), outcome(theirs.loads, data)
            assert mine[0] == expected[0], data
            assert mine == expected or mine[0] == "JSONDecodeError", data


@pytest.mark.parametrize(
    "source",
    [
        *("", " ", "[1,]", '{"a":1,}', '{"a" 1}', "{1:2}", "[1 2]", "01", "1.", "1e", "-", "tru"),
        *("NaN", "1e999", '"\\x"', '"\\ud800"', '"\\udc00"', '"a\nb"', '["é", nulx]', "1 2", "-0"),
        *("\ufeff1", '"\ud800"', b'"\xff"', bytearray(b"[1]"), memoryview(b"[1]"), None, 1),
        *(str(2**64 - 1), str(2**64), str(-(2**63)), str(-(2**63) - 1), "9" * 400, '{"a":1,"a":2}'),
    ],
    ids=lambda source: ascii(source)[:20] if type(source) is not memoryview else "view",
)
def test_loads_gives_the_same_values_messages_and_positions(source):
    assert outcome(ours.loads, source) == outcome(theirs.loads, source)


def test_the_deepest_document():
    assert len(ours.loads("[" * 1024 + "]" * 1024)) == 1
    deeper = "[" * 1025 + "]" * 1025
    assert outcome(ours.loads, deeper) == outcome(theirs.loads, deeper)


def test_right_where_orjson_crashes_or_is_wrong():
    @dataclasses.dataclass(slots=True)
    class Unset:
        a: int = dataclasses.field(init=False)

    for value in Unset(), datetime(2020, 1, 1, tzinfo=tzinfo()):
        with pytest.raises(TypeError):
            ours.dumps(value)
    moment = datetime(2020, 1, 1, tzinfo=timezone(timedelta(minutes=59, seconds=45)))
    assert ours.dumps(moment) == b'"2020-01-01T00:00:00+01:00"'
    assert ours.dumps(time(1, 2, 3, 45678)) == b'"01:02:03.045678"'
    items = [Opaque(1), *range(1000)]
    with pytest.raises(TypeError, match="changed size"):
        ours.dumps(items, default=lambda obj: items.clear())
