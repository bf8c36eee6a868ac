import array
import json
import math
import random
import sys
from decimal import Decimal, localcontext

import pytest

import tercel
from support.values import assert_same
from tercel.json import decode, encode

PADDING = " " * 80  # takes a number off the path for the end of the input


def random_doubles(seed, count):
    return list(filter(math.isfinite, array.array("d", random.Random(seed).randbytes(8 * count))))


def neighbours(values):
    around = [x for v in values for x in (math.nextafter(v, 0), v, math.nextafter(v, math.inf))]
    return list(filter(math.isfinite, around))


POWERS = neighbours(
    [math.ldexp(1, e) for e in range(-1074, 1024)] + [float(f"1e{e}") for e in range(-323, 309)]
)


def assert_digits_are_reprs(values):
    text = encode(values)
    ours = text.decode()[1:-1].split(",")
    reprs = repr(values)[1:-1].replace("e+", "e").replace("e-0", "e-").split(", ")
    for mine, theirs in zip(ours, reprs, strict=True):
        if mine != theirs:
            # The one range in which repr has an exponent and tercel has none.
            assert theirs.endswith("e-5")
            assert mine == f"{Decimal(theirs):f}"
    assert array.array("d", decode(text)).tobytes() == array.array("d", values).tobytes()


def test_a_million_random_doubles_have_the_digits_of_repr():
    values = random_doubles(1, 1_001_000)
    assert len(values) >= 1_000_000
    assert_digits_are_reprs(values)


def test_everyday_doubles_have_the_digits_of_repr():
    rng = random.Random(2)
    values = [rng.uniform(-1, 1) * 10.0 ** rng.randint(-8, 18) for _ in range(50_000)]
    assert_digits_are_reprs(values + [float(f"{v:.{rng.randrange(17)}e}") for v in values])


def test_doubles_at_the_edges_have_the_digits_of_repr():
    subnormals = [n * 5e-324 for n in range(2000)]
    halves = [(2**52 + n) / 2**k for n in range(1, 400, 3) for k in range(8)]
    assert_digits_are_reprs([*POWERS, *subnormals, *halves, -0.0, sys.float_info.max])


@pytest.mark.parametrize(
    ("value", "plain", "canonical"),
    [
        (0.0, "0.0", "0"),
        (-0.0, "-0.0", "0"),
        (1.0, "1.0", "1"),
        (-1.5, "-1.5", "-1.5"),
        (1e15, "1000000000000000.0", "1000000000000000"),
        (1e16, "1e16", "10000000000000000"),
        (1.5e20, "1.5e20", "150000000000000000000"),
        (1e21, "1e21", "1e+21"),
        (1e-5, "0.00001", "0.00001"),
        (1.25e-6, "1.25e-6", "0.00000125"),
        (1e-7, "1e-7", "1e-7"),
        (5e-324, "5e-324", "5e-324"),
    ],
)
def test_notation(value, plain, canonical):
    assert encode(value).decode() == plain
    assert encode(value, canonical=True).decode() == canonical


def test_canonical_floats_have_the_same_digits():
    """They come from the exact routine alone, which is the twin of the quick one."""
    values = random_doubles(3, 20_000) + POWERS
    texts = encode(values, canonical=True).decode()[1:-1].split(",")
    assert list(map(Decimal, texts)) == [Decimal(repr(value)) for value in values]


def assert_parsed_as_float_does(texts):
    texts = [text for text in texts if math.isfinite(float(text))]
    expected = [float(text).hex() for text in texts]
    assert [value.hex() for value in decode(f"[{','.join(texts)}]")] == expected
    assert [decode(text).hex() for text in texts] == expected


def test_random_decimals_are_rounded_correctly():
    rng = random.Random(4)
    texts = []
    for _ in range(40_000):
        whole = rng.randrange(10 ** rng.choice([0, 1, 3, 8, 9, 16, 18, 19, 25]))
        places = rng.choice([1, 2, 7, 8, 9, 15, 16, 17, 18, 19, 20, 24, 25, 40])
        exponent = rng.choice(["", "", f"e{rng.randint(-345, 310)}", f"E+{rng.randrange(30):03}"])
        texts.append(
            f"{rng.choice(['', '-'])}{whole}.{rng.randrange(10**places):0{places}}{exponent}"
        )
    assert_parsed_as_float_does(texts)


def test_decimals_beside_a_tie_are_rounded_correctly():
    rng = random.Random(5)
    values = random_doubles(6, 1000) + POWERS[::10]
    values += [math.ldexp(rng.random(), rng.randint(40, 66)) for _ in range(1500)]
    texts = []
    with localcontext(prec=1200):
        for value in values:
            tie = Decimal(value) + Decimal(math.ulp(value)).copy_sign(Decimal(value)) / 2
            texts += [f"{near:e}" for near in (tie, tie.next_plus(), tie.next_minus())]
            texts += [f"{tie:.17e}", f"{tie:.18e}", f"{tie:.19e}", f"{tie:.1f}", f"{tie:.3f}"]
    assert_parsed_as_float_does(texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0." + "3" * 400, 0.3333333333333333),
        ("340282366920938463463374607431768211457", 2**128 + 1),
        ("-0", 0),
        ("-0.0", -0.0),
        ("-0e0", -0.0),
        ("1e2", 100.0),
        ("1e-400", 0.0),
        ("-1e-99999999999999999999999", -0.0),
        ("0e99999999999999999999999", 0.0),
        ("0." + "0" * 400 + "1e401", 1.0),
        ("1" + "0" * 400 + "e-400", 1.0),
        ("1.7976931348623158e308", sys.float_info.max),
        ("2.4703282292062327e-324", 0.0),
        ("2.4703282292062328e-324", 5e-324),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unusual_numbers(text, expected):
    assert_same(decode(text), expected)
    assert_same(decode(text + PADDING), expected)


@pytest.mark.parametrize("text", ["1e309", "-1.7976931348623159e308", "1e99999999999999999999999"])
def test_a_float_that_overflows_is_refused(text):
    with pytest.raises(tercel.ValidationError, match=r"^Number out of range - at `\$\[0\]`"):
        decode(f"[{text}]")


def test_integers_of_every_size():
    bases = [2**n for n in range(135)] + [10**n for n in range(45)]
    rng = random.Random(7)
    values = [base + step for base in bases for step in (-1, 0, 1, rng.randrange(base))]
    values += [-value for value in values] + list(range(-1100, 11_000))
    text = json.dumps(values, separators=(",", ":"))
    assert encode(values).decode() == text
    assert_same(decode(text), values)
    assert_same([decode(str(value)) for value in values], values)
    assert [hash(value) for value in decode(text)] == [hash(value) for value in values]


@pytest.mark.parametrize(
    "text",
    ["-", "+1", "01", "-01", "00", "1.", ".5", "-.5", "1.e3", "1e", "1e+", "0x10", "1_0", "1.2.3"],
)
def test_what_is_not_a_number(text):
    for data in text, text + PADDING, f"[{text}]{PADDING}":
        with pytest.raises(tercel.DecodeError):
            decode(data)


def test_integers_obey_the_limit_on_digits():
    limit = sys.get_int_max_str_digits()
    assert decode("9" * limit) == 10**limit - 1
    assert encode(10**limit - 1) == b"9" * limit
    with pytest.raises(tercel.ValidationError, match="Integer value out of range"):
        decode("9" * (limit + 1))
    for value in 10**limit, {10**limit: 0}:
        with pytest.raises(tercel.EncodeError, match="Exceeds the limit"):
            encode(value)
    sys.set_int_max_str_digits(0)
    try:
        assert decode(encode(10**limit)) == 10**limit
    finally:
        sys.set_int_max_str_digits(limit)


def test_very_long_numbers_finish():
    """In quadratic time, each of these would take hours."""
    run = b"7" * 5_000_000
    assert decode(b"0." + run) == 0.7777777777777778
    assert decode(b"1e-" + run) == 0.0
    assert decode(b"9007199254740993." + b"0" * len(run) + b"1") == 9007199254740994.0
    for data in run, run + b".0", b"1e" + run:
        with pytest.raises(tercel.ValidationError):
            decode(data)
