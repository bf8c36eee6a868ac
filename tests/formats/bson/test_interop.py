"""Both ways with PyMongo."""

import pytest

import tercel
from support.formats import BY_NAME
from support.shared import import_oracle
from support.values import WIDTHS, Values, mutations, sample_value, strings_with_specials
from tercel.bson import decode, encode

pymongo = import_oracle("bson")
FORMAT = BY_NAME["bson"]
OPTIONS = pymongo.CodecOptions(
    tz_aware=True,
    uuid_representation=4,
    datetime_conversion=pymongo.DatetimeConversion.DATETIME_AUTO,
)


@pytest.mark.parametrize("seed", range(3))
def test_random_documents(seed):
    for document in Values(seed, FORMAT).documents(50):
        assert encode(document) == pymongo.encode(document)
        assert pymongo.decode(encode(document)) == document == decode(pymongo.encode(document))


def test_strings_and_long_arrays():
    value = {width: strings_with_specials(width) for width in WIDTHS} | {"long": [None] * 100_001}
    assert encode(value) == pymongo.encode(value)


def special_values(library, seed):
    values = Values(seed, FORMAT)
    return {
        "id": library.ObjectId(values.randbytes(12)),
        "long": library.Int64(values.integer()),
        "decimal": library.Decimal128(values.decimal()),
        "timestamp": library.Timestamp(values.getrandbits(32), values.getrandbits(32)),
        "regex": library.Regex(values.key(), "".join(values.sample("ilmsux", 2))),
        "binary": library.Binary(values.blob(), values.choice([1, 2, 5, 128, 255])),
        "code": [library.Code(values.text()), library.Code(values.text(), values.document(1))],
        "ends": [library.MinKey(), library.MaxKey()],
        "uuid": values.uuid(),
        "when": values.moment().replace(microsecond=1000 * values.randrange(1000)),
    }


def test_the_value_classes():
    for seed in range(100):
        ours, theirs = special_values(tercel.bson, seed), special_values(pymongo, seed)
        message = pymongo.encode(theirs, codec_options=OPTIONS)
        assert encode(ours) == encode(theirs) == message
        assert decode(message) == ours
        assert pymongo.decode(message, OPTIONS) == theirs


def test_pymongos_other_classes():
    from bson.raw_bson import RawBSONDocument

    value = {
        "ref": pymongo.DBRef("birds", 1, "zoo"),
        "son": pymongo.SON([("b", 1), ("a", 2)]),
        "far": pymongo.DatetimeMS(2**60),
        "raw": RawBSONDocument(encode({"a": 1})),
    }
    assert encode(value) == pymongo.encode(value)
    assert encode(value["raw"]) == encode({"a": 1})


def test_pymongo_reads_the_damaged_messages_that_tercel_accepts():
    options = OPTIONS.with_options(uuid_representation=0)  # or a short UUID would be refused
    accepted = 0
    for data in mutations(encode(sample_value(FORMAT)), 1, 4000):
        try:
            ours = decode(data)
        except tercel.DecodeError:
            continue
        assert encode(pymongo.decode(data, options)) == encode(ours), data.hex()
        accepted += 1
    assert accepted > 100
