"""Random types and records for tables, and `load_iter` as the oracle of `load_batches`."""

import dataclasses
import datetime as dt
import enum
import itertools
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict
from uuid import UUID

import tercel
from tercel import Meta, Struct, field

UTC = dt.UTC
ZONE = dt.timezone(dt.timedelta(hours=5, minutes=30))


class Fruit(enum.Enum):
    APPLE = "apple"
    PEAR = "péar"


class Level(enum.IntEnum):
    HIGH = 900
    LOW = -1


class Pair(NamedTuple):
    left: int
    right: str = "r"


class Spot(Struct, array_like=True, tag=7):
    x: float
    y: float = 0.5


@dataclasses.dataclass
class Box:
    size: int
    labels: list[str] = dataclasses.field(default_factory=list)


class Sparse(TypedDict):
    a: int
    b: NotRequired[str]


class Kind(NamedTuple):
    """An annotation, messages' values that fit it or nearly do, and what a column makes of one."""

    annotation: Any
    values: list[Any]
    to_row: Any = lambda value: value


def _in_utc(value):
    return value.replace(tzinfo=UTC) if value.tzinfo is None else value


def _as_json(value):
    return tercel.json.encode(value, nan="literal").decode()


TEXTS = ["", "a", "null", 'q"\\\n', "é😀", "x" * 31, "x" * 32, "y" * 33, "é" * 70, "z\t" * 50]
MOMENTS = [
    dt.datetime(2024, 2, 29, 1, 2, 3, tzinfo=UTC),
    dt.datetime(1969, 12, 31, 23, 59, 59, 999000, ZONE),
    dt.datetime(2600, 1, 1, tzinfo=UTC),
    dt.datetime(2001, 1, 1, 12),
    "2001-01-01 00:00:00.1234567+0100",
    "2001-02-30T00:00:00Z",
]
DECIMALS = ["1.50", "0", "-0", "-0.0", "0.0000001", "0.000001", "007", "1e3", "1.", 12, -3.25, 10]
DECIMALS += [Decimal("9.99"), "123456789012345678901234.5", "0.0000000", "10.00000000000000001"]
ID = UUID("c4524ac0-e81e-4aa8-a595-0aec605a659a")
ANYTHING = [1, -2.5, 1e300, True, "é\n", [], {}, [1, [None, {"a": "b"}]], {"k": 1, "l": {"k": 2}}]
SCALARS = [
    Kind(bool, [True, False]),
    Kind(int, [0, -1, 300, 2**31, 2**63 - 1, -(2**63)]),
    Kind(Annotated[int, Meta(gt=0, le=300, multiple_of=3)], [3, 300, 0, 303, 4, 6, 9]),
    Kind(float, [0.0, -1.5, 1, 1e-300, 0.1 + 0.2, 2**62 + 1]),
    Kind(Annotated[float, Meta(gt=0, le=20, multiple_of=0.01)], [19.99, 20, 0.0, 0.005, 0.07, 1]),
    Kind(str, TEXTS),
    Kind(Annotated[str, Meta(min_length=1, max_length=32)], TEXTS),
    Kind(Annotated[str, Meta(pattern="^[ax]")], ["a", "xx", "ab", "b"]),
    Kind(Annotated[bytes, Meta(max_length=40)], [b"", b"\x9e\xe9e", b"\0" * 40, b"\xff" * 41]),
    Kind(dt.datetime, MOMENTS, _in_utc),
    Kind(Annotated[dt.datetime, Meta(tz=True)], MOMENTS),
    Kind(Annotated[dt.datetime, Meta(tz=False)], MOMENTS[2:4] * 2),
    Kind(Annotated[dt.datetime, Meta(epoch="s")], [0, -1, 1_700_000_000, 253402300799, 2**40]),
    Kind(Annotated[dt.datetime, Meta(epoch="ns")], [499, 500, 501, -500, -501, 1500, 2**62]),
    Kind(Annotated[dt.timedelta, Meta(epoch="ms")], [0, -1, 86_400_001]),
    Kind(dt.date, [dt.date(1, 1, 1), dt.date(2024, 2, 29), dt.date(1969, 12, 31), "2023-02-29"]),
    Kind(dt.time, [dt.time(), dt.time(23, 59, 59, 999999), "23:59:59.9999999"]),
    Kind(dt.timedelta, [dt.timedelta(), dt.timedelta(-3, 5, 7), "PT1.5H", "P1Y"]),
    Kind(UUID, [ID, ID.hex.upper(), str(ID), str(ID)[1:]], str),
    Kind(Decimal, DECIMALS, str),
    Kind(Annotated[Decimal, Meta(gt=0, le=10)], DECIMALS, str),
    Kind(Fruit, ["apple", "péar", "apple", "plum"], lambda member: member.value),
    Kind(Level, [900, -1, 900, 0], int),
    Kind(Literal["a", "null"], ["a", "null", "a", "b"]),
    Kind(Any, ANYTHING, _as_json),
    Kind(int | str, [1, "1"], _as_json),
    Kind(tuple[int, int], [[1, 2], [3, 4], [5, 6], [1], [1, 2, 3]], list),
    Kind(frozenset[int], [[], [3, 1, 3]], sorted),
    Kind(Pair, [[1, "a"], [2], [3, "b"], []], Pair._asdict),
    Kind(Spot, [[7, 1.0, 2.0], [7, 1], [7, 1, 2, 3], [8, 1], []], tercel.structs.asdict),
    Kind(Box, [{"size": 1}, {"labels": ["a"], "size": 2}, {}], dataclasses.asdict),
    Kind(Sparse, [{"a": 1}, {"b": "b", "a": 2, "c": [3]}], lambda value: {"b": None, **value}),
]
_KEYS = [
    Kind(str, [*TEXTS[:6], "k"]),
    Kind(int, [1, -20, 300]),
    Kind(Fruit, ["apple", "péar"], lambda m: m.value),
]
_NAMES = ["a", "b", "é", "q q", "n" * 30, "m" * 46, "l" * 60, "", "id", "ID"]


class Shape(NamedTuple):
    """A type, a function of a random generator that gives a message's value, and `Kind.to_row`."""

    annotation: Any
    value: Any
    to_row: Any


def _nullable(to_row):
    return lambda value: None if value is None or value is tercel.UNSET else to_row(value)


def _shape(rng, depth):
    choice = rng.randrange(10) if depth else 9
    if choice == 0:
        return random_model(rng, depth - 1)
    if choice > 3:
        kind = rng.choice(SCALARS)
        return Shape(kind.annotation, lambda rng: rng.choice(kind.values), _nullable(kind.to_row))
    inner = _shape(rng, depth - 1)
    if choice == 1:
        return Shape(
            inner.annotation | None,
            lambda rng: inner.value(rng) if rng.random() < 0.7 else None,
            inner.to_row,
        )
    if choice == 2:
        return Shape(
            Annotated[list[inner.annotation], Meta(max_length=3)],
            lambda rng: [inner.value(rng) for _ in range(rng.choice([0, 1, 1, 2, 3, 3, 4]))],
            _nullable(lambda items: list(map(inner.to_row, items))),
        )
    key = rng.choice(_KEYS)
    return Shape(
        dict[key.annotation, inner.annotation],
        lambda rng: {rng.choice(key.values): inner.value(rng) for _ in range(rng.randrange(3))},
        _nullable(lambda entries: [(key.to_row(k), inner.to_row(v)) for k, v in entries.items()]),
    )


def _default(rng, shape):
    """The settings of a field that may be absent, or none."""
    if rng.random() < 0.6:
        return {}
    try:
        value = tercel.json.decode(tercel.json.encode(shape.value(rng)), type=shape.annotation)
    except tercel.ValidationError:
        return {"default": tercel.UNSET}
    if value == [] or value == {}:
        return {"default_factory": type(value)}
    return (
        {"default": value}
        if not isinstance(value, list | dict | Struct | Box)
        else {"default_factory": lambda: value}
    )


def random_model(rng, depth=2):
    keys = rng.sample(_NAMES, rng.randint(1, 4))
    shapes = {f"f{index}": _shape(rng, depth) for index in range(len(keys))}
    defaults = [_default(rng, shape) for shape in shapes.values()]
    fields = [
        (name, shape.annotation, field(name=key, aliases=[f"{name}!"], **default))
        for (name, shape), key, default in zip(shapes.items(), keys, defaults, strict=True)
    ]
    tag, is_closed = rng.choice([None, None, "t"]), rng.random() < 0.2
    cls = tercel.defstruct("Row", fields, kw_only=True, tag=tag, forbid_unknown_fields=is_closed)

    def value(rng):
        entries = [
            (key if rng.random() < 0.95 else f"{name}!", shape.value(rng))
            for (name, shape), key, default in zip(shapes.items(), keys, defaults, strict=True)
            if rng.random() < (0.7 if default else 0.99)
        ]
        if tag and rng.random() < 0.9:
            entries.insert(0, ("type", tag if rng.random() < 0.97 else "u"))
        if rng.random() < 0.1:
            entries.append((rng.choice(["?", "f0!"]), rng.choice([*ANYTHING, ID, MOMENTS[0]])))
        if rng.random() < 0.1:
            rng.shuffle(entries)
        return dict(entries)

    def to_row(record):
        return {name: shape.to_row(getattr(record, name)) for name, shape in shapes.items()}

    return Shape(cls, value, _nullable(to_row))


def facts_of(error):
    # Of a binary record whose end is not known, `raw` has whatever bytes were at hand.
    is_whole = error.lineno or isinstance(error, tercel.ValidationError)
    place = error.record, error.pos, error.lineno, error.colno, is_whole and error.raw
    return type(error), str(error), *place, getattr(error, "path", None)


def _outcome(read, goes_on):
    """The rows, the errors that were set aside, and the one that was raised."""
    rows, errors = [], []
    try:
        for row in read(on_error=errors.append if goes_on else None):
            rows.append(row)
    except tercel.DecodeError as error:
        return rows, list(map(facts_of, errors)), facts_of(error)
    return rows, list(map(facts_of, errors)), None


def _is_misfit(facts):
    return facts is not None and facts[1].startswith("A column of type")


def check_against_load_iter(module, chunks, shape, goes_on=True, rows=50, threads=2, **options):
    """Returns the numbers of rows and of errors, or None if a column could not hold a value."""

    def from_batches(on_error):
        reader = module.load_batches(
            chunks, shape.annotation, rows=rows, threads=threads, on_error=on_error, **options
        )
        for batch in reader:
            batch.validate(full=True)
            assert 0 < len(batch) <= rows and batch.schema == reader.schema
            yield from batch.to_pylist()

    def from_records(on_error):
        records = module.load_iter(chunks, shape.annotation, on_error=on_error, **options)
        return map(shape.to_row, records)

    got = _outcome(from_batches, goes_on)
    if any(map(_is_misfit, [*got[1], got[2]])):
        return None
    expected = _outcome(from_records, goes_on)
    for ours, theirs in itertools.zip_longest(got[0], expected[0]):
        # A NaN differs from itself, but not in its repr.
        assert ours == theirs or "nan" in repr(theirs), (ours, theirs)
    assert got[1:] == expected[1:]
    return len(got[0]), len(got[1])
