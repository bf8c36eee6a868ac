"""Python objects, built from the bytes of a fuzzer's input."""

import dataclasses
import ipaddress
import math
import struct
from collections import OrderedDict, deque
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath
from typing import Annotated, Any, NamedTuple
from uuid import UUID

import numpy

import tercel
from support.typed_cases import Access, Fruit, Level, Opaque
from tercel import Struct, bson, cbor, field, msgpack

DTYPES = ["?", "i1", "<u2", ">i4", "<i8", "u8", "f2", "<f4", ">f4", "f8", ">f8", "M8[s]", "m8[us]"]
# Of the input. More would spend the time on a few large objects.
MOST_REPEATED_BYTES = 4000
KEYS = ["", "a", "id", "type", "é", 'q"', "k" * 15, "k" * 16, "k" * 31, "k" * 47, "long" * 20]


class Record(Struct, tag=True, omit_defaults=True, rename="camel"):
    first_one: Any
    é: Any = None


class Row(Struct, tag=7, array_like=True, omit_defaults=True):
    first: Any
    second: Any = None


class Open(Struct, omit_none=True):
    known: Any
    rest: dict = field(extra=True, default_factory=dict)


@dataclasses.dataclass
class Data:
    b: Any
    a: Any


@dataclasses.dataclass(slots=True)
class Slotted:
    b: Any
    a: Any


class Coded(Struct):
    wrapped: list[Annotated[Any, tercel.Codec(Any, list, lambda value: [value])]]
    part: Open = field(flatten=True)

    @tercel.computed
    def count(self) -> Annotated[timedelta, tercel.Meta(epoch="ms")]:
        return timedelta(len(self.wrapped))


class Pair(NamedTuple):
    left: Any
    right: Any


class Text(str):
    pass


class Builder:
    """Reads the input from its start. Past its end it reads zeros, which stand for None."""

    def __init__(self, data):
        self._data, self._at = data, 0
        # Whether all that was built is in JSON's data model, with text that is UTF-8.
        self.is_plain = True
        self.has_raw = False
        self.containers = []
        self._repeated_bytes = 0
        plain = [lambda: None, self.flag, self.integer, self.double, self.decimal_double, self.text]
        plain += [self.list, self.dict, self.floats, self.repeated]
        self._makers = plain * 2 + [self.other_scalar, self.other_container] * 3

    def take(self, size):
        self._at += size
        return self._data[self._at - size : self._at].ljust(size, b"\0")

    def number(self, size=1):
        return int.from_bytes(self.take(size))

    def choice(self, choices):
        return choices[self.number() % len(choices)]

    def flag(self):
        return bool(self.number() & 1)

    def integer(self):
        value = int.from_bytes(self.take(self.number() % 10), signed=True)
        self.is_plain &= -(2**63) <= value < 2**63
        return value

    def double(self):
        (value,) = struct.unpack(">d", self.take(8))
        self.is_plain &= math.isfinite(value)
        return value

    def decimal_double(self):
        return (self.number(3) - 2**23) / 10 ** (self.number() % 12)

    def blob(self):
        return self.take(self.number())

    def text(self):
        codec = self.choice(["ascii", "latin-1", "utf-8", "utf-16-le"])
        data = self.blob()
        if codec != "utf-16-le":
            return data.decode(codec, "ignore")
        text = data[: len(data) & ~1].decode(codec, "surrogatepass")
        self.is_plain &= text == text.encode(errors="ignore").decode()
        return text

    def key(self):
        kind = self.number()
        if kind < 240:
            key = KEYS[kind % len(KEYS)] if kind < 160 else self.text()
            self.is_plain &= "\0" not in key
            return key
        self.is_plain = False
        key = self.choice([self.integer, self.double, self.flag, self.other_scalar])()
        try:
            hash(key)
        except (TypeError, ValueError):
            return (1, ("a",))
        return key

    def value(self, depth=0):
        self._depth = depth + 1
        return self.choice(self._makers)() if depth < 20 else None

    def _values(self, count):
        depth = self._depth
        return [self.value(depth) for _ in range(min(count, len(self._data) - self._at + 1))]

    def list(self):
        self.containers.append(value := self._values(self.number() % 20))
        return value

    def dict(self):
        self.containers.append(value := {self.key(): item for item in self.list()})
        return value

    def floats(self):
        make, width = self.choice([self.double, self.decimal_double]), self.number() % 5
        flat = [make() for _ in range(min(self.number(), max(len(self._data) - self._at, 0)))]
        return [flat[at : at + width] for at in range(0, len(flat), width)] if width else flat

    def repeated(self):
        """The engine has paths of its own for large messages."""
        count, start = self.number() ** 2 // 32, self._at + self._repeated_bytes
        once = self._values(1)
        size = self._at + self._repeated_bytes - start + 1
        count = min(count, (MOST_REPEATED_BYTES - self._repeated_bytes) // size)
        self._repeated_bytes += count * size
        return once * count

    def moment(self):
        offset = timedelta(seconds=(self.number(3) % 172799 - 86399) // self.choice([1, 3600]))
        zone = self.choice([None, UTC, timezone(offset)])
        span = timedelta(self.number(3) % 3652059, self.number(3) % 86400, self.number(3) % 10**6)
        return (datetime.min + span).replace(tzinfo=zone)

    def array(self):
        dtype = numpy.dtype(self.choice(DTYPES))
        shape = [self.number() % 6 for _ in range(self.number() % 4)]
        array = numpy.frombuffer(self.take(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
        return self.choice([array, array.T, array[::-2] if shape else array[()]])

    def raw(self):
        self.has_raw = True
        return tercel.Raw(self.blob())

    def other_scalar(self):
        self.is_plain = False
        makers = [
            self.blob,
            lambda: bytearray(self.blob()),
            lambda: memoryview(self.blob())[:: self.choice([1, 2, -1])],
            self.moment,
            lambda: self.moment().date(),
            lambda: self.moment().timetz(),
            lambda: timedelta(self.number(4) % 1999999999 - 999999999, 0, self.number(4)),
            lambda: UUID(bytes=self.take(16)),
            lambda: Decimal(f"{self.integer()}e{self.number(2) - 2**15 >> self.number() % 16}"),
            lambda: Decimal(self.choice(["NaN", "-Inf", "sNaN1", "-0"])),
            lambda: int.from_bytes(self.blob(), signed=True),
            lambda: self.choice([Fruit.PEAR, Level.DEEP, Access(3), tercel.UNSET, cbor.UNDEFINED]),
            lambda: Text(self.text()),
            lambda: PurePosixPath(self.text()),
            lambda: ipaddress.ip_address(self.take(self.choice([4, 16]))),
            lambda: Fraction(self.integer(), self.number() + 1),
            lambda: msgpack.Ext(self.number() % 128, self.blob()),
            lambda: bson.Binary(self.blob(), 128 + self.number() % 128),
            lambda: bson.Regex(self.text(), "im"),
            lambda: self.choice([bson.ObjectId(self.take(12)), bson.Int64(1), bson.MinKey()]),
            self.array,
            self.raw,
        ]
        return self.choice(makers)()

    def cycle(self):
        """It holds little else, since that would be written once for each level."""
        value = []
        value.append(self.choice([value, {"k": value}, Opaque(value), Record(value)]))
        return value

    def other_container(self):
        self.is_plain = False
        makers = [
            lambda: tuple(self.list()),
            lambda: deque(self.list()),
            lambda: set(self.dict()),
            lambda: OrderedDict(self.dict()),
            lambda: self.choice([Record, Row, Data, Slotted, Pair])(
                *(self._values(2) + [None] * 2)[:2]
            ),
            lambda: Open(self.flag() or None, self.dict()),
            lambda: Coded(self.list(), Open(self.flag() or None, self.dict())),
            lambda: Opaque(self.list()),
            lambda: Opaque(self.dict()),
            lambda: cbor.Tag(2000 + self.number(self.choice([1, 4, 7])), self.list()),
            lambda: bson.Code(self.text(), self.dict()),
            self.cycle,
        ]
        return self.choice(makers)()
