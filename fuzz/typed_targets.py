"""The 256 annotations that a byte of the input chooses from, with values that nearly fit them."""

import contextlib
import ipaddress
import pathlib
import random
from collections import OrderedDict, defaultdict, deque
from decimal import Decimal
from typing import Annotated, Any

import numpy
from numpy.typing import NDArray

import tercel
from support.mixtures import Mixtures
from support.typed_cases import ID, Case, Cases, Opaque
from tercel import Meta, Raw, Struct, Untagged, bson, cbor, field, msgpack


class Branch(Struct, tag=True):
    left: "Branch | Leaf | None" = None
    more: "list[Branch | Leaf]" = []  # noqa: RUF012


class Leaf(Struct, tag=True):
    value: Any = None


class Numbered(Struct):
    number: int
    next: "Either | None" = None


class Named(Struct):
    name: str
    next: "list[Either]" = []  # noqa: RUF012


Either = Annotated[Numbered | Named, Untagged]


class Open(Struct):
    known: int = 0
    rest: dict[str, list[int] | str] = field(extra=True, default_factory=dict)


class Ordered(Struct, frozen=True):
    low: int
    high: int

    def __post_init__(self):
        if self.low > self.high:
            raise ValueError("low is above high")


LEAF = {"value": [{"padding": "x" * 130}], "type": "Leaf"}
NUMBERED = {"next": {"next": [{"name": "x" * 130}, {"number": 1}], "name": "b"}, "number": 2}
ROWS = [[1, 2, 3], [4, 5, 6]]
# What tests/support/typed_cases.py leaves out because msgspec lacks it, and recursive types.
BEYOND_MSGSPEC = [
    (Branch | Leaf, {"more": [LEAF, {"left": LEAF, "type": "Branch"}], "type": "Branch"}),
    (Either, NUMBERED),
    (list[Either], [NUMBERED, {"next": [NUMBERED], "name": "c"}]),
    (Annotated[list[int] | tuple[str, Raw] | set[Any], Untagged], ["a", {"b": 1}]),
    (Open, {"known": 1, "a": [1], "b": "c"}),
    (set[Ordered], [{"low": 1, "high": 2}, {"low": 0, "high": 0}]),
    (frozenset[Any], [1, "a", [2, [3]]]),
    (dict[Any, Raw], {"a": {"b": [1.5]}}),
    (dict[str, dict[str, Any]], {"a": {"k": 1}, "b": {"k": 2}, "c": {"k": []}}),
    (dict[tuple[int, ...], Opaque], {"1": 1}),
    (NDArray[numpy.float64], numpy.array(ROWS) / 7),
    (NDArray[numpy.float32], numpy.array(ROWS, "f4") / 7),
    (NDArray[numpy.float16], numpy.array(ROWS, "f2")),
    (NDArray[numpy.int8], numpy.array([ROWS], "i1")),
    (list[NDArray[numpy.uint64]], [numpy.array(ROWS, "u8")]),
    (NDArray[numpy.bool_], [True, False]),
    (list[Annotated[Decimal, Meta(gt=0, multiple_of=0.25)]], [Decimal("1.5"), "1e9", 2]),
    (deque[pathlib.PurePosixPath], ["a/b"]),
    (list[ipaddress.IPv4Address], [ipaddress.ip_address("192.0.2.1")]),
    (list[ipaddress.IPv6Network], [ipaddress.ip_network("2001:db8::/32")]),
    (OrderedDict[Decimal, defaultdict[str, list[int]]], {"1.5": {"a": [1]}}),
    (list[list[dict[Any, Any]]], [[{"a": 1}]]),
    (list[msgpack.Ext | None], [None, ID]),
    (list[cbor.Tag | int], [1, ID]),
    (list[bson.ObjectId | bson.Int64 | bson.Decimal128 | bson.Binary], [2**40, Decimal(1), ID]),
]


def cases():
    chosen = [Case(hint, lambda _, value=value: value) for hint, value in BEYOND_MSGSPEC * 3]
    mixtures = Mixtures(0)
    chosen += [Case(*mixtures.any(2)) for _ in range(60)]
    maker = Cases(tercel, random.Random(0))
    while len(chosen) < 256:
        case = maker.rng.choice([maker.array, maker.map, maker.any])(2)
        with contextlib.suppress(TypeError):  # some of the unions are ambiguous
            tercel.json.Decoder(case.annotation)
            chosen.append(case)
    return chosen
