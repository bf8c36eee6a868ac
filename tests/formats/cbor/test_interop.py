"""Both ways with cbor2."""

from fractions import Fraction
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Interface

import pytest

from support.formats import BY_NAME
from support.values import WIDTHS, Values, assert_same, strings_with_specials
from tercel.cbor import UNDEFINED, Simple, Tag, decode, encode

cbor2 = pytest.importorskip("cbor2")
FORMAT = BY_NAME["cbor"]


@pytest.mark.parametrize("seed", range(3))
def test_random_documents(seed):
    for document in Values(seed, FORMAT).documents(50):
        assert encode(document) == cbor2.dumps(document)
        assert_same(cbor2.loads(encode(document)), document)
        assert cbor2.loads(encode(document, canonical=True)) == document


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"canonical": True},
        {"indefinite_containers": True},
        {"value_sharing": True},
        {"string_referencing": True},
        {"value_sharing": True, "string_referencing": True},
    ],
    ids=",".join,
)
def test_every_way_in_which_cbor2_writes(options):
    documents = Values(4, FORMAT).documents(60)
    assert decode(cbor2.dumps(documents * 2, **options)) == documents * 2


def test_strings():
    strings = [strings_with_specials(width) for width in WIDTHS]
    assert encode(strings) == cbor2.dumps(strings)


def test_tagged_types():
    values = Values(5)
    for _ in range(300):
        moment, length = values.moment(), values.randrange(33)
        row = [moment, moment.date(), values.decimal(), values.uuid()]
        row += [Fraction(values.integer(), 1 + values.getrandbits(70))]
        row += [{values.integer(), values.text(), (1, values.blob())}]
        row += [IPv4Address(values.getrandbits(32)), IPv6Address(values.getrandbits(128))]
        row += [IPv4Network((values.getrandbits(32), length), strict=False)]
        row += [IPv6Interface((values.getrandbits(128), 4 * length))]
        assert cbor2.loads(encode(row)) == row
        assert decode(cbor2.dumps(row)) == row
        seconds = moment.replace(microsecond=0)
        assert decode(cbor2.dumps(seconds, datetime_as_timestamp=True)) == seconds


def test_values_without_a_python_type():
    theirs = [cbor2.CBORTag(4000, "x"), cbor2.CBORSimpleValue(99), cbor2.undefined]
    ours = [Tag(4000, "x"), Simple(99), UNDEFINED]
    assert cbor2.loads(encode(ours)) == theirs
    assert decode(cbor2.dumps(theirs)) == ours
