"""The part of support.workloads for validators, codecs and field options, and for read errors."""

import copy
import datetime as dt
from decimal import Decimal
from functools import partial
from typing import Annotated, Literal

import tercel
from tercel import (
    After,
    Before,
    Codec,
    DecodeError,
    Invalid,
    Meta,
    Struct,
    Untagged,
    ValidationError,
    computed,
    field,
)


def stripped(text):
    """Not `str.strip` itself, whose error loses its message on 3.11 if memory runs out."""
    if not isinstance(text, str):
        raise TypeError("not text")
    return text.strip()


def even(number):
    if number % 2:
        raise Invalid(f"{number} is odd", "odd", ["last", 0])
    return number


Cents = Annotated[
    Decimal, Codec(int, decode=lambda n: Decimal(n).scaleb(-2), encode=lambda d: int(d * 100))
]


class Address(Struct):
    city: str = field(aliases=["town"])
    floor: Annotated[int, After(even)] = 0


class Order(Struct, forbid_unknown_fields=True):
    email: Annotated[str, Before(stripped), Meta(max_length=9), After(str.lower)]
    prices: list[Cents]
    placed: Annotated[dt.datetime, Meta(epoch="ms")]
    address: Address = field(flatten=True)
    card: dict[str, Literal["a", "b"]] = field(secret=True)

    @computed
    def total(self) -> Cents:
        return sum(self.prices)


class Known(Struct):
    kind: Literal["known"]
    size: Annotated[float, Meta(finite=True, strict=False)]


class Unknown(Struct):
    kind: str


class Checked(Struct, validate=True):
    sizes: list[Annotated[int, Meta(gt=0)]]


ORDER = {"email": " A@B.C ", "prices": [1000], "placed": 10**12, "town": "ab", "card": {"n": "a"}}
FAULTS = [
    {"email": "x" * 300},
    {"email": 1000},
    {"prices": ["ab"]},
    {"placed": 2**62},
    {"floor": 1001},
    {"card": {"number": "hidden"}},
    {"é" * 300: 1},
]


def reader(fmt, annotation, value, **options):
    """Without a format, this is convert."""
    if fmt:
        return partial(fmt.Decoder(annotation, **options).decode, fmt.encode(value))
    return partial(tercel.convert, value, annotation, **options)


def models(fmt):
    events = dict[str, Known | Unknown]
    order = tercel.convert(ORDER, Order)
    yield reader(fmt, Order, ORDER | {"total": 1})
    yield reader(fmt, events, {"ab": {"size": "1.5", "kind": "known"}, "cd": {"kind": "other"}})
    yield ValidationError, reader(fmt, events, {"ab": {"size": "nan", "kind": "known"}})
    for fault in FAULTS:
        yield ValidationError, reader(fmt, Order, ORDER | fault)
    every_fault = ORDER | {key: value for fault in FAULTS for key, value in fault.items()}
    yield ValidationError, reader(fmt, Order, every_fault, all_errors=True)
    yield partial(fmt.encode if fmt else tercel.to_builtins, order)
    if not fmt:
        yield lambda: (tercel.validate(order), Checked([1000]))
        yield ValidationError, lambda: tercel.validate([order, 1000], list[Order])
        yield ValidationError, lambda: Checked([-1000, "ab"])


def refusal_of(call):
    try:
        call()
    except DecodeError as error:
        return error.with_traceback(None)
    raise AssertionError("it was not refused")


def read_all_of(call):
    """Outside the handler, where 3.11 would need memory to chain each MemoryError, and abort."""
    twin = copy.copy(refusal_of(call))
    return str(twin), twin.__notes__, twin.excerpt, getattr(twin, "context", None)


def errors(fmt):
    """An error's attributes and notes are made when they are read."""
    union = Annotated[list[Literal["a"]] | tuple[int, int], Untagged]
    deep = {"a": [[[[[{"b": 1000}]]]]]}
    calls = [
        reader(fmt, dict[str, union], {"ab": ["cd"], "é": [1.5]}, all_errors=True),
        reader(fmt, dict[str, list[list[list[list[list[dict[str, str]]]]]]], deep),
        reader(fmt, Checked, {"sizes": [-1000]}),
    ]
    if fmt:
        calls.append(partial(fmt.decode, fmt.encode(deep)[:-2]))
    for call in calls:
        yield partial(read_all_of, call)
