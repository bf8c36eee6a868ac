"""Fitting a batch at once gives what fitting each record does."""

import math
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import pytest

from tercel import bson, cbor, msgpack
from tercel._cli.fitting import Fitter
from tercel._cli.formats import FORMATS

MOMENT = datetime(2030, 1, 2, 3, 4, 5, 6000, UTC)
# Values of one kind stand together, since a batch is judged by its first of each.
KINDS = [
    [None, True, 1, "a", 0.5],
    [1, 2**63, 2**70],
    [math.nan, math.inf, -math.inf],
    [MOMENT, MOMENT.replace(microsecond=1), MOMENT.replace(tzinfo=None)],
    [b"", b"ab"],
    [date.max, timedelta(1), UUID(int=1), Fraction(1, 3)],
    [Decimal("1.10"), Decimal("1" * 40), Decimal("NaN")],
    [bson.ObjectId(b"a" * 12), bson.Int64(1), bson.Decimal128("1.5")],
    [bson.Binary(b"a", 128), bson.Code("f"), bson.DateTimeMS(2**60), bson.MinKey()],
    [cbor.Tag(99, 1), cbor.Tag(99, MOMENT.replace(tzinfo=None)), cbor.UNDEFINED, {1}],
    [msgpack.Ext(1, b"")],
    [{1: 2}, {"\0": 1}, {(1,): 2}, {"1": 0, 1: 0}, {MOMENT: 1}],
]


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize("lossy", [False, True])
def test_a_batch_agrees_with_its_records(fmt, lossy, is_typed):
    rng, taken = random.Random(0), 0
    for kind in KINDS * 12:
        batch = [
            {"a": rng.choice([v, [0, {"b": v}]])}
            for v in rng.choices(kind, k=rng.choice([1, 2, 3, 20]))
        ]
        fast, plain = (
            Fitter(FORMATS["cbor"], FORMATS[fmt.name], lossy, is_typed) for _ in range(2)
        )
        if (pieces := fast.encode_batch(batch)) is not None:
            assert pieces == list(map(plain.encode, batch)), batch
            taken += 1
        assert fast.changes == plain.changes, batch
    assert taken > 12


def test_the_usual_changes_are_made_in_a_batch():
    fitter = Fitter(FORMATS["cbor"], FORMATS["jsonl"], lossy=True)
    assert fitter.encode_batch([{"at": [MOMENT, b"", math.nan]}] * 2) is not None
    assert list(fitter.changes.values()) == [2, 2, 2]
