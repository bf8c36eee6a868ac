"""One allowance covers whatever expands a message, and numbers are read as the RFCs say."""

from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest

import tercel
from support.child import call_in_child, run_code
from support.expansions import expansions, share, shared, thin
from tercel.cbor import Tag, decode, encode


def read(value, **options):
    return decode(encode(value), **options)


def refuse_expansions():
    for name, (message, annotation) in expansions().items():
        with pytest.raises(tercel.DecodeError, match="expand the message"):
            decode(message, type=annotation)
            print(name)


def test_each_kind_of_expansion_is_refused():
    call_in_child(refuse_expansions, memory_mib=400)


def test_kinds_that_fit_alone_do_not_fit_together():
    references = [share("x" * 1000), *[shared(0)] * 3500]
    parts = [references, [Tag(5, [4096, 0])] * 900, [thin(Tag(64, bytes(1000)))] * 14]
    for part in parts:
        assert len(read(part)) == len(part)
    with pytest.raises(tercel.DecodeError, match="Tags expand the message"):
        read([*parts, parts[1]])


def test_honest_repetition_is_read():
    row = {f"field{n}": n for n in range(20)}
    rows = [share(row), *[shared(0)] * 30_000]
    assert read(rows)[-1] == read(rows, type=list[dict[str, int]])[-1] == row
    column = Tag(40, [[200_000, 1, 1], Tag(64, bytes(200_000))])
    assert read(column) == [[[0]]] * 200_000
    small_cycle = read(share([1, shared(0)]), type=tuple[int, list])
    assert small_cycle[1][0] == 1


@pytest.mark.parametrize("shape", [[6], [2, 3], [1, 2, 3], [2, 1, 3, 2], [3, 2, 2, 1]])
@pytest.mark.parametrize(("tag", "step"), [(40, 1), (1040, -1)])
def test_the_order_of_elements(shape, tag, step):
    places = [index[::step] for index in product(*map(range, shape[::step]))]
    rows = read(Tag(tag, [shape, list(range(len(places)))]))
    for number, place in enumerate(places):
        element = rows
        for index in place:
            element = element[index]
        assert element == number


ONE = Tag(2, b"\1")


@pytest.mark.parametrize(
    "value",
    [
        Tag(4, [ONE, 1]),
        Tag(5, [Tag(3, b"\1"), 1]),
        Tag(4, share([Tag(55799, ONE), 1])),
        [share(ONE), Tag(4, [shared(0), 1])],
        [share([ONE, 1]), Tag(5, shared(0))],
        Tag(4, Tag(64, b"\1\1")),
        Tag(1, ONE),
        Tag(100, ONE),
    ],
    ids=repr,
)
def test_a_bignum_is_no_exponent_and_no_count(value):
    with pytest.raises(tercel.ValidationError, match="plain"):
        read(value)


def test_a_mantissa_may_be_a_bignum_and_an_exponent_shared():
    assert read([share(-1), Tag(4, share([shared(0), ONE])), Tag(5, shared(1))])[1:] == [
        Decimal("0.1"),
        Decimal("0.5"),
    ]
    assert decode(bytes.fromhex("c49f0101ff")) == 10


@pytest.mark.parametrize("exponent", [-4096, -3, 0, 70, 4096])
def test_a_bigfloat_is_exact(exponent):
    for mantissa in 0, -3, 2**70 + 1:
        assert Fraction(read(Tag(5, [exponent, mantissa]))) == mantissa * Fraction(2) ** exponent


def test_members_that_share_a_hash_are_refused():
    with pytest.raises(tercel.DecodeError, match="same hash"):
        read(Tag(258, [n * (2**61 - 1) for n in range(1000)]))


def test_no_decimal_context_is_consulted():
    printed = run_code(
        """if True:
        import decimal
        context = decimal.DefaultContext
        context.prec, context.Emax, context.clamp, context.capitals = 2, 9, 1, 0
        context.traps = dict.fromkeys(context.traps, True)
        decimal.setcontext(context)
        from tercel import bson, cbor
        number = decimal.Decimal("1.2345E+999999999999999990")
        assert cbor.decode(cbor.encode(number)).as_tuple() == number.as_tuple()
        assert str(cbor.decode(cbor.encode(cbor.Tag(5, [-3, 1001])))) == "125.125"
        print(bson.decode(bson.encode({"a": decimal.Decimal("1.2345E+30")}))["a"])
        """
    )
    assert printed == "1.2345E+30\n"
