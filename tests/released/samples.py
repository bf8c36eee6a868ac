"""What a release stores. Stored pickles name this module: add to it, but rename nothing."""

import dataclasses
import datetime as dt
import enum
import io
from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypedDict, TypeVar
from uuid import UUID

import tercel
from released.interface import public_modules, public_objects
from tercel import UNSET, Meta, Struct, bson, cbor, field, msgpack
from tercel.compat import json as stdlib_drop_in
from tercel.compat import orjson as orjson_drop_in

STREAMING_FORMATS = ("json", "msgpack", "cbor", "bson", "bon8")
FORMATS = (*STREAMING_FORMATS, "toml", "yaml")
COMPRESSIONS = ("gz", "bz2", "xz", "zst")
T = TypeVar("T")


class Colour(enum.Enum):
    RED = "red"


class Point(Struct, frozen=True, array_like=True):
    x: float
    y: float = 0.0


class Cat(Struct, tag=True):
    lives: Annotated[int, Meta(ge=0)] = 9


class Dog(Struct, tag=True):
    good: bool = True


class Settings(Struct, kw_only=True, rename="camel"):
    retry_count: int = 3
    host_name: str
    proxy: str | tercel.UnsetType = UNSET
    secret: str = field(default="", exclude=True)
    rest: dict[str, Any] = field(extra=True)


class Box(Struct, Generic[T]):
    content: T


class Pair(NamedTuple):
    left: int
    right: str


class Address(TypedDict):
    city: str


@dataclasses.dataclass
class Line:
    item: str
    price: Decimal


class Order(Struct):
    id: UUID
    number: int
    note: str
    blob: bytes
    placed: dt.datetime
    due: dt.date
    opens: dt.time
    delay: dt.timedelta
    colour: Colour
    state: Literal["open", "closed"]
    place: Point
    pets: list[Cat | Dog]
    settings: Settings
    pair: Pair
    address: Address
    lines: list[Line]
    sizes: frozenset[int]
    weights: dict[str, float]


def order(number=0):
    return Order(
        UUID(int=2**100 + number),
        -(2**40) - number,
        'naïve "東京" \U0001f985\n',
        b"\x00\xff binary",
        dt.datetime(2024, 2, 29, 12, 30, 45, 123000, dt.UTC),
        dt.date(2024, 3, 1),
        dt.time(9, 15),
        dt.timedelta(days=1, seconds=5),
        Colour.RED,
        "open",
        Point(1.5, -0.1),
        [Cat(7), Dog()],
        Settings(host_name="example.org", rest={"other": [1]}),
        Pair(1, "a"),
        {"city": "Tromsø"},
        [Line("tea", Decimal("3.50"))],
        frozenset([3]),
        {"small": 5e-324, "large": 1e300},
    )


def log():
    return [order(number) for number in range(3)]


def values():
    """Objects that unpickle to something equal."""
    constraints = Meta(gt=0, le=Decimal("9.5"), multiple_of=0.5, title="t", examples=[1])
    return {
        "Structs": [order(), Box(1), Settings(host_name="h", proxy="p", secret="s")],
        "Meta": [constraints, Meta(pattern="^a", max_length=3, extra={"a": 1}), Meta(tz=True)],
        "annotations": [
            Annotated[int | str, tercel.Untagged],
            Annotated[int, Meta(ge=1)],
            Box[int],
        ],
        "Raw": tercel.Raw(b"[1]"),
        "Ext": msgpack.Ext(5, b"abc"),
        "cbor": [cbor.Tag(1000, [1]), cbor.Simple(99), cbor.FrozenDict({"a": 1})],
        "bson": [
            bson.Binary(b"abc", 128),
            bson.Code("f()", {"a": 1}),
            bson.DateTimeMS(2**60),
            bson.Decimal128("1.50"),
            bson.Int64(7),
            bson.MaxKey(),
            bson.MinKey(),
            bson.ObjectId("0123456789abcdef01234567"),
            bson.Regex("^a", "i"),
            bson.Timestamp(1, 2),
        ],
        "descriptions": tercel.inspect.type_info(Order),
        "FieldInfo": tercel.structs.fields(Settings),
    }


def references(module_name):
    """A module's public classes, functions and singletons, which unpickle to themselves."""
    found = public_objects(module_name).items()
    return {name: it for name, it in found if not isinstance(it, int | str | type(tercel))}


def all_references():
    return {name: references(name) for name in public_modules()}


def coders():
    """For each format, an encoder that needs its options to write `coded()`, and its decoder."""
    modules = {name: getattr(tercel, name) for name in STREAMING_FORMATS}
    return {
        name: (
            module.Encoder(enc_hook=str, order="sorted", type_hooks={float: round}),
            module.Decoder(dict[str, Annotated[int, Meta(ge=0)] | list[str]], strict=False),
        )
        for name, module in modules.items()
    }


def coded():
    """An object, and the items that it has after a trip through a pair of `coders()`."""
    return {"c": "3", "b": 1.75, "a": [Ellipsis]}, [("a", ["Ellipsis"]), ("b", 2), ("c", 3)]


def local_instance():
    """An instance of a class that only cloudpickle can send, by value."""

    class Local(Struct, kw_only=True, tag="local", rename="upper", frozen=True):
        count: Annotated[int, Meta(ge=0)]
        names: list[str] = field(default_factory=list)
        hidden: int = field(default=0, exclude=True)

    tercel.json.Decoder(Local)
    return Local(count=2, names=["a"])


def _raised(function, *args, **options):
    try:
        function(*args, **options)
    except Exception as error:
        return error
    raise AssertionError(f"{function} accepted {args}")


def errors():
    """One of each class, as the library raises it."""
    encode, decode = tercel.json.encode, tercel.json.decode
    cycle, growing = [], {"a": Ellipsis, "b": 1}
    cycle.append(cycle)
    return {
        "base": tercel.TercelError("message"),
        "encode": tercel.EncodeError("message"),
        "encode type": _raised(bson.encode, [1]),
        "encode value": _raised(bson.encode, {"\0": 1}),
        "encode overflow": _raised(msgpack.encode, [2**70]),
        "encode recursion": _raised(encode, cycle),
        "encode runtime": _raised(msgpack.encode, growing, enc_hook=lambda _: growing.update(c=1)),
        "encode unicode": _raised(encode, ["\ud800"]),
        "decode": _raised(decode, b'{"a":\n [1, nope]}'),
        "truncated": _raised(msgpack.decode, b"\x92\x01"),
        "validation": _raised(decode, b'[1, "a", null]', type=list[int], all_errors=True),
        "validation type": _raised(decode, b"[[1]]", type=set),
        "decode recursion": _raised(decode, b"[" * 2000),
        "decode unicode": _raised(decode, b'"\xff"'),
        "decode surrogate": _raised(decode, '"\ud800"'),
        "stream": _raised(list, tercel.json.load_iter(io.BytesIO(b"1\n[2,,]\n"))),
        "orjson": _raised(orjson_drop_in.loads, b"[1,]"),
        "json": _raised(stdlib_drop_in.loads, "[1 2]"),
    }


def error_facts(error):
    """What a handler may look at."""
    bases = [cls for cls in type(error).__mro__ if cls.__module__ == "builtins"]
    bases += [cls for cls in references("tercel").values() if cls in type(error).__mro__]
    attributes = ("pos", "lineno", "colno", "record", "raw", "path", "__notes__")
    return {
        "message": str(error),
        "bases": sorted({cls.__name__ for cls in bases}),
        "errors": [str(each) for each in getattr(error, "errors", [])],
        **{name: repr(getattr(error, name)) for name in attributes if hasattr(error, name)},
    }
