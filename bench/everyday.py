"""Races the encoding of the objects that programs really have, each against its fastest peer."""

import argparse
import dataclasses
import enum
import json
import random
import uuid
from collections import OrderedDict, defaultdict, namedtuple
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import tercel
from race import Runner, Table, describe_setup, parse_choices, race, wanted

COUNT = 1000
Encode = Callable[[Any], Any]
Make = Callable[[random.Random, int], Any]


class Status(enum.Enum):
    OPEN = "open"
    PAID = "paid"
    SHIPPED = "shipped"


class Colour(enum.StrEnum):
    RED = "red"
    GREEN = "green"
    BLUE = "blue"


class Priority(enum.IntEnum):
    LOW = 1
    NORMAL = 20
    HIGH = 300


class Name(str):
    """As markup libraries and ORMs have."""


class Plain:
    def __init__(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            setattr(self, name, value)


class Point:
    """Only a hook can encode it."""

    __slots__ = ("x", "y")

    def __init__(self, x: int, y: int) -> None:
        self.x, self.y = x, y


def fields(rng: random.Random, n: int) -> dict[str, Any]:
    return {
        "id": rng.randrange(10**6),
        "name": f"Customer {n}",
        "email": f"user{n}@example.com",
        "score": round(rng.uniform(0, 100), 2),
        "active": rng.random() < 0.8,
        "note": None,
    }


def moment(rng: random.Random, _: int, zone: Any = UTC) -> datetime:
    return datetime(2024, 1, 1, tzinfo=zone) + timedelta(seconds=rng.uniform(0, 3e7))


def identity(rng: random.Random, _: int) -> uuid.UUID:
    return uuid.UUID(int=rng.getrandbits(128), version=4)


def price(rng: random.Random, _: int) -> Decimal:
    return Decimal(rng.randrange(10**6)).scaleb(-2)


def mixed(rng: random.Random, n: int) -> dict[str, Any]:
    return {
        "id": identity(rng, n),
        "placed": moment(rng, n),
        "due": moment(rng, n).date(),
        "status": rng.choice(list(Status)),
        "priority": rng.choice(list(Priority)),
        "customer": f"Customer {n}",
        "items": rng.randrange(20),
    }


def with_gaps(rng: random.Random, n: int) -> dict[str, Any]:
    row = {"password": "", **fields(rng, n)}
    del row["password"]
    return row


def convert(value: Any) -> Any:
    """The hook that a program gives a library for whatever that cannot encode by itself."""
    if type(value) is Point:
        return [value.x, value.y]
    if isinstance(value, (tuple, set, frozenset)):
        return list(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (date, time)):
        return value.isoformat()
    if hasattr(value, "__slots__") and not isinstance(value, uuid.UUID):
        return {name: getattr(value, name) for name in value.__slots__ if name[0] != "_"}
    return vars(value) if hasattr(value, "__dict__") else str(value)


@dataclasses.dataclass
class Case:
    """A list of what `make` gives. The flags say what a library must be told."""

    make: Make
    sorts: bool = False
    hooks: bool = False
    other_keys: bool = False

    def build(self) -> list[list[Any]]:
        rng = random.Random(0)
        return [[self.make(rng, n) for n in range(COUNT)]]


def cases() -> Iterator[tuple[str, Case]]:
    import attrs

    def of(cls: Any, values: Make = fields) -> Case:
        return Case(lambda rng, n: cls(**values(rng, n)))

    def member(cls: Any) -> Case:
        return Case(lambda rng, _: rng.choice(list(cls)))

    names, mixed_names = (list(make(random.Random(), 0)) for make in (fields, mixed))
    row = dataclasses.make_dataclass("Row", names)
    order = dataclasses.make_dataclass("Order", ["id", "buyer", "others"])
    east = timezone(timedelta(hours=5, minutes=30))
    every = {
        "dataclass": of(row),
        "slotted dataclass": of(dataclasses.make_dataclass("Row", names, slots=True)),
        "nested dataclass": Case(
            lambda rng, n: order(n, row(**fields(rng, n)), [row(**fields(rng, n))] * 2)
        ),
        "attrs": of(attrs.make_class("Row", names)),
        "slotted attrs": of(attrs.make_class("Row", names, slots=True)),
        "named tuple": of(namedtuple("Row", names)),
        "date": Case(lambda rng, n: moment(rng, n).date()),
        "time": Case(lambda rng, n: moment(rng, n).time().replace(microsecond=0)),
        "timedelta": Case(lambda rng, _: timedelta(seconds=rng.uniform(0, 1e6))),
        "naive datetime": Case(partial(moment, zone=None)),
        "UTC datetime": Case(moment),
        "offset datetime": Case(partial(moment, zone=east)),
        "zoned datetime": Case(partial(moment, zone=ZoneInfo("Europe/Oslo"))),
        "UUID": Case(identity),
        "Decimal": Case(price),
        "enum": member(Status),
        "str enum": member(Colour),
        "int enum": member(Priority),
        "str subclass": Case(lambda _, n: Name(f"Customer {n}")),
        "OrderedDict": of(OrderedDict),
        "defaultdict": of(partial(defaultdict, list)),
        "set": Case(lambda rng, _: {rng.randrange(10**4) for _ in range(8)}),
        "instance dict": Case(lambda rng, n: vars(Plain(fields(rng, n)))),
        "deleted keys": Case(with_gaps),
        "int keys": Case(
            lambda rng, n: {rng.randrange(10**6): n for _ in range(6)}, other_keys=True
        ),
        "date keys": Case(
            lambda rng, n: {moment(rng, n).date(): n for _ in range(6)}, other_keys=True
        ),
        "sorted keys": Case(fields, sorts=True),
        "sorted unique keys": Case(
            lambda rng, n: {f"{rng.getrandbits(40):x}": n for _ in range(40)}, sorts=True
        ),
        "enc_hook": Case(lambda rng, n: Point(n, rng.randrange(1000)), hooks=True),
        "mixed dicts": Case(mixed),
        "mixed dataclass": of(dataclasses.make_dataclass("Order", mixed_names), mixed),
    }
    return ((name, case) for name, case in every.items() if wanted(name))


def _like_msgspec(function: Any, case: Case) -> Encode:
    options = {"enc_hook": convert} if case.hooks else {}
    options |= {"order": "sorted"} if case.sorts else {}  # type: ignore[dict-item]
    return (
        function(**options).encode if isinstance(function, type) else partial(function, **options)
    )


def _like_orjson(module: Any, function: str, case: Case) -> Encode:
    option = module.OPT_SORT_KEYS * case.sorts | module.OPT_NON_STR_KEYS * case.other_keys
    return partial(getattr(module, function), default=convert, option=option)


def _like_json(module: Any, case: Case) -> Encode:
    """A hook makes either library watch for cycles, so it is given only where it is needed."""
    try:
        json.dumps(case.build()[0][:1])
    except TypeError:
        return partial(module.dumps, default=convert, sort_keys=case.sorts)
    return partial(module.dumps, sort_keys=case.sorts)


def suites() -> dict[str, Callable[[Case], dict[str, Encode]]]:
    import cbor2
    import msgspec
    import orjson
    import ormsgpack

    from tercel.compat import json as our_json
    from tercel.compat import orjson as our_orjson

    def with_cbor2(case: Case) -> Encode:
        return partial(
            cbor2.dumps,
            default=lambda encoder, value: encoder.encode(convert(value)),
            canonical=case.sorts,
            timezone=UTC,
        )

    return {
        "json": lambda case: {
            "tercel": _like_msgspec(tercel.json.Encoder, case),
            "orjson": _like_orjson(orjson, "dumps", case),
            "msgspec": _like_msgspec(msgspec.json.Encoder, case),
        },
        "msgpack": lambda case: {
            "tercel": _like_msgspec(tercel.msgpack.Encoder, case),
            "ormsgpack": _like_orjson(ormsgpack, "packb", case),
            "msgspec": _like_msgspec(msgspec.msgpack.Encoder, case),
        },
        "cbor": lambda case: {
            "tercel": _like_msgspec(tercel.cbor.Encoder, case),
            "cbor2": with_cbor2(case),
        },
        "compat.orjson": lambda case: {
            "tercel": _like_orjson(our_orjson, "dumps", case),
            "orjson": _like_orjson(orjson, "dumps", case),
        },
        "compat.json": lambda case: {
            "tercel": _like_json(our_json, case),
            "json": _like_json(json, case),
        },
        "to_builtins": lambda case: {
            "tercel": _like_msgspec(tercel.to_builtins, case),
            "msgspec": _like_msgspec(msgspec.to_builtins, case),
        },
    }


def _able(encoders: Mapping[str, Encode], case: Case) -> dict[str, Encode]:
    """Those that can encode the case. Where one promises tercel's result, it must give that."""
    results = {}
    for name, encode in encoders.items():
        try:
            results[name] = encode(case.build()[0])
        except (TypeError, ValueError):
            continue
    twin = "msgspec" if "msgspec" in encoders else list(encoders)[-1]
    if twin != "cbor2" and twin in results and results[twin] != results.get("tercel"):
        raise SystemExit(f"tercel and {twin} give different results")
    return {name: encoders[name] for name in results}


def race_everyday(seconds: float) -> None:
    for suite, encoders_for in suites().items():
        if not wanted(task=f"encode {suite}"):
            continue
        table = Table(f"Everyday objects, {suite}")
        for name, case in cases():
            able = _able(encoders_for(case), case)
            if "tercel" in able and len(able) > 1:
                times = race({n: Runner(call, case.build) for n, call in able.items()}, seconds)
                rivals = [times[n] for n in able if n != "tercel"]
                table.add(name, {"tercel": times["tercel"], "best peer": min(rivals)}, COUNT)
        table.summarize()


def race_models(seconds: float) -> None:
    """Records with renamed fields, a flattened part, an epoch and a union, against pydantic's."""
    import pydantic

    class Address(tercel.Struct):
        street: str
        city: str

    class Card(tercel.Struct):
        kind: Literal["card"]
        last_digits: str

    class Transfer(tercel.Struct):
        kind: Literal["transfer"]
        account: int

    class Order(tercel.Struct, rename="camel"):
        order_id: int
        email: str
        placed: Annotated[datetime, tercel.Meta(epoch="ms")]
        payment: Card | Transfer
        total: float
        address: Address = tercel.field(flatten=True)

    class TheirCard(pydantic.BaseModel):
        kind: Literal["card"]
        last_digits: str

    class TheirTransfer(pydantic.BaseModel):
        kind: Literal["transfer"]
        account: int

    # pydantic cannot flatten without Python code, so it is given the flat record.
    class TheirOrder(pydantic.BaseModel, ser_json_temporal="milliseconds"):
        order_id: int = pydantic.Field(serialization_alias="orderId")
        email: str
        placed: datetime
        payment: TheirCard | TheirTransfer = pydantic.Field(discriminator="kind")
        total: float
        street: str
        city: str

    def build(ours: bool) -> list[list[Any]]:
        rng, orders = random.Random(0), []
        for n in range(COUNT):
            card, transfer = (Card, Transfer) if ours else (TheirCard, TheirTransfer)
            place: dict[str, Any] = {"street": f"Street {n}", "city": "Oslo"}
            values: dict[str, Any] = {
                "order_id": n,
                "email": f"user{n}@example.com",
                "placed": moment(rng, n).replace(microsecond=0),
                "payment": card(kind="card", last_digits=str(1000 + n))
                if n % 2
                else transfer(kind="transfer", account=n),
                "total": round(rng.uniform(1, 500), 2),
            }
            orders.append(
                Order(**values, address=Address(**place)) if ours else TheirOrder(**values, **place)
            )
        return [orders]

    theirs = partial(pydantic.TypeAdapter(list[TheirOrder]).dump_json, by_alias=True)
    table = Table("Encoding models")
    typed = tercel.json.Encoder(type=list[Order]).encode
    for case, ours in ("by their classes", tercel.json.encode), ("with type=", typed):
        if json.loads(ours(*build(True))) != json.loads(theirs(*build(False))):
            raise SystemExit("tercel and pydantic give different results")
        runners = {
            "tercel": Runner(ours, partial(build, True)),
            "pydantic": Runner(theirs, partial(build, False)),
        }
        table.add(case, race(runners, seconds), COUNT)
    table.summarize()


def main() -> None:
    args = parse_choices(argparse.ArgumentParser(description=__doc__), [*suites(), "models"])
    describe_setup(["orjson", "msgspec", "ormsgpack", "cbor2", "pydantic"])
    race_everyday(args.seconds)
    if wanted(task="models"):
        race_models(args.seconds)


if __name__ == "__main__":
    main()
