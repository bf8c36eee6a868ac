"""Races decoding into the types that programs have, and `convert`, against msgspec."""

import dataclasses
import enum
import random
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

import tercel
from race import Runner, Table, race, wanted

COUNT = 2000
TITLE = f"Everyday types: decoding and converting {COUNT:,} values"
# Given a library, the annotation of one value.
Annotate = Callable[[Any], Any]
_FIELDS = {"id": int, "name": str, "email": str, "score": float, "active": bool}


class Status(enum.Enum):
    NEW = "new"
    PAID = "paid"
    SHIPPED = "shipped"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Named(NamedTuple):
    id: int
    name: str
    email: str
    score: float
    active: bool


class Typed(TypedDict):
    id: int
    name: str
    email: str
    score: float
    active: bool


@dataclasses.dataclass
class Row:
    id: uuid.UUID
    placed: datetime
    due: date
    status: Status
    total: Decimal
    tags: set[str]
    owner: Typed
    note: str | None = None


def _tagged(library: Any) -> Any:
    first, second = (library.defstruct(name, _FIELDS.items(), tag=True) for name in "AB")
    return first | second


def _constrained(library: Any) -> Any:
    name = Annotated[str, library.Meta(min_length=1, max_length=50)]
    score = Annotated[float, library.Meta(ge=0, le=100)]
    fields = {**_FIELDS, "id": Annotated[int, library.Meta(ge=0)], "name": name, "score": score}
    return library.defstruct("Constrained", fields.items())


def _cases() -> Iterator[tuple[str, Annotate, list[Any]]]:
    import attrs

    rng = random.Random(1)

    def word() -> str:
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(3, 12)))

    def person() -> dict[str, Any]:
        score = round(rng.uniform(0, 100), 2)
        values = rng.randrange(10**7), word(), f"{word()}@{word()}.org", score, rng.random() < 0.5
        return dict(zip(_FIELDS, values, strict=True))

    def moment() -> datetime:
        return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.uniform(0, 1e8))

    def amount() -> Decimal:
        return Decimal(rng.randrange(10**6)).scaleb(-2)

    def identity() -> uuid.UUID:
        return uuid.UUID(int=rng.getrandbits(128))

    def row() -> dict[str, Any]:
        status, tags = rng.choice(list(Status)), [word(), word()]
        values = identity(), moment(), moment().date(), status, amount(), tags, person()
        return dict(zip(Row.__annotations__, values, strict=False))

    fields = list(_FIELDS.items())
    attributes = {name: attrs.field(type=cls) for name, cls in fields}
    east = timezone(timedelta(hours=2))
    fixed: dict[str, tuple[Any, Callable[[], Any]]] = {
        "dataclass": (dataclasses.make_dataclass("Plain", fields), person),
        "slotted dataclass": (dataclasses.make_dataclass("Slots", fields, slots=True), person),
        "attrs": (attrs.make_class("Attrs", attributes, slots=True), person),
        "named tuple": (Named, lambda: list(person().values())),
        "TypedDict": (Typed, person),
        "date": (date, lambda: moment().date()),
        "datetime": (datetime, moment),
        "datetime, offset": (datetime, lambda: moment().astimezone(east).isoformat()),
        "timedelta": (timedelta, lambda: moment() - moment()),
        "UUID": (uuid.UUID, identity),
        "Decimal": (Decimal, amount),
        "enum of str": (Status, lambda: rng.choice(list(Status))),
        "enum of int": (Level, lambda: rng.choice(list(Level))),
        "literal": (Literal["new", "paid", "shipped"], lambda: rng.choice(list(Status))),
        "set": (set[str], lambda: [word() for _ in range(5)]),
        "tuple": (tuple[int, str], lambda: [rng.randrange(10**6), word()]),
        "int keys": (dict[int, int], lambda: {rng.randrange(10**6): i for i in range(5)}),
        "str keys": (dict[str, int], lambda: {key: rng.randrange(10**6) for key in _FIELDS}),
        "mixed rows": (Row, row),
    }
    cases: dict[str, tuple[Annotate, Callable[[], Any]]] = {
        **{name: (partial(lambda t, _: t, cls), make) for name, (cls, make) in fixed.items()},
        "Struct": (lambda library: library.defstruct("Person", fields), person),
        "tag first": (_tagged, lambda: {"type": rng.choice("AB"), **person()}),
        "tag last": (_tagged, lambda: {**person(), "type": rng.choice("AB")}),
        "constraints": (_constrained, person),
    }
    for name, (annotate, make) in cases.items():
        if wanted(name):
            yield name, annotate, [make() for _ in range(COUNT)]


def _runner(library: Any, way: str, annotation: Any, values: list[Any]) -> Runner:
    if way == "convert":
        plain = tercel.to_builtins(values)
        return Runner(partial(library.convert, type=annotation), lambda: [plain] * 3)
    data = getattr(tercel, way).encode(values)
    return Runner(getattr(library, way).Decoder(annotation).decode, lambda: [data] * 3)


def race_everyday_decoding(seconds: float) -> None:
    import msgspec

    table = Table(TITLE)
    for name, annotate, values in _cases():
        for way in "json", "msgpack", "convert":
            runners = {
                library.__name__: _runner(library, way, list[annotate(library)], values)  # type: ignore[misc]
                for library in (tercel, msgspec)
            }
            table.add(f"{name[:17]} {way[:4]}", race(runners, seconds), 3)
    table.summarize()
