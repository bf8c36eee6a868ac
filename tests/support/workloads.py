"""Calls that take the usual paths, the unusual ones and those of errors, for the tests of memory.

Each function here yields calls that succeed, and pairs of an error class and a call that raises it.
"""

import collections
import copy
import dataclasses
import datetime as dt
import io
import ipaddress
import pickle
import types
import uuid
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

import attrs

import tercel
from support.model_workloads import errors, models
from support.msgpack_workloads import msgpack_drop_in
from support.part_workloads import paths
from support.streams import chunked, stream_of
from support.typed_cases import ID, Access, Fruit, Level, Opaque, dec_hook
from support.values import nested, rich_values, sample_value
from tercel import (
    DecodeError,
    EncodeError,
    Meta,
    Struct,
    TruncatedError,
    Untagged,
    ValidationError,
    field,
    structs,
)


class OwnOrder(dict):
    """Takes the path of an OrderedDict, whose iterator crashes CPython if allocation fails."""

    def __iter__(self):
        return iter("a")

    def items(self):
        return [("a", self["a"])]


class Point(Struct, frozen=True, order=True, cache_hash=True, array_like=True, tag=1):
    x: float
    y: float = 0.5


class Origin(Struct, array_like=True, tag=2):
    pass


class Open(Struct, tag=True, rename="camel", omit_defaults=True):
    first_name: str = ""
    parts: list[int] = field(default_factory=list)
    secret: int = field(default=0, exclude=True)
    rest: dict[str, Any] = field(extra=True)


class Closed(Struct, tag=True, forbid_unknown_fields=True, kw_only=True, dict=True, weakref=True):
    size: int

    def __post_init__(self):
        if self.size < 0:
            raise ValueError("negative")


@dataclasses.dataclass
class Plain:
    a: int
    b: list[str] = dataclasses.field(default_factory=lambda: ["b"])


@attrs.define
class Defined:
    a: int
    b: str = "b"


class Pair(NamedTuple):
    a: int
    b: str = "b"


class Entries(TypedDict):
    a: int
    b: NotRequired[str]


def refuse(*_):
    raise ValueError("refused")


def name_of(value):
    return type(value).__name__


# Annotations, each with a value that fits it and one that does not.
TYPED = [
    (list[int | None], [1000, None], [1000, "x"]),
    (tuple[float, ...], [0.5, 3], {}),
    (tuple[int, str], [1000, "ab"], [1000]),
    (set[tuple[int, str]] | None, [[1000, "ab"]], [[1, 2]]),
    (frozenset[Annotated[Any, "loose"]], ["ab"], "ab"),
    (dict[int, dict[str, bool]], {"1000": {"ab": True}}, {"x": {}}),
    (Annotated[dict[str, str], Meta(max_length=1)], {"ab": "é"}, {"a": "a", "b": "b"}),
    (Annotated[int, Meta(gt=0, multiple_of=7)], str(7 * 10**30), str(10**30)),
    (Annotated[float, Meta(lt=1e30, multiple_of=0.3)], 3e20, 1e30),
    (Annotated[str, Meta(pattern="^a")], "abc", "bc"),
    (Annotated[Decimal, Meta(gt=0)], 1.25, "-1"),
    (Annotated[dt.datetime, Meta(tz=True)], "2024-05-06T07:08:09-02:30", "2024-05-06T07:08:09"),
    (list[dt.timedelta], ["PT1.5H", 1.5], ["P1Y"]),
    (tuple[dt.date, dt.time, uuid.UUID], ["2024-02-29", "01:02:03Z", str(ID)], ["x", 1, 2]),
    (tuple[bytes, bytearray, memoryview], [b"abc"] * 3, [b"abc", b"abc", 1]),
    (tuple[Fruit, Level, Access], ["apple", -(2**40), 3], ["kiwi", 1, 1]),
    (Literal["a", 1000], 1000, 1001),
    (list[Point | Origin], [[1, 1.5], [2]], [[3]]),
    (Open | Closed, {"other": [{"k": 1}], "firstName": "é" * 99, "type": "Open"}, {"other": 1}),
    (Closed, {"size": 1000}, {"size": -1}),
    (list[Closed], [], [{"size": 1, "other": 2}, {}]),
    (tuple[Plain, Defined, Pair, Entries], [{"a": 1}, {"a": 1}, [1], {"b": "", "a": 1}], [{}] * 4),
    (
        Annotated[list[Annotated[Plain | Entries, Untagged]] | tuple[str], Untagged],
        [{"a": 1, "b": "bc"}],
        [{"a": "x"}],
    ),
    (tuple[ipaddress.IPv4Address], ["0.0.0.1"], ["x"]),
]


def with_new_buffers(fmt, call):
    """Hooks that call in again use up what the pools hold, so that the call must make its own."""
    message, marked = fmt.dumps(0), fmt.wrap(1j)
    decoder = partial(fmt.decode, message, type=Opaque)

    def descend(levels, results):
        if not levels:
            return results.append(call())
        inner = partial(decoder, dec_hook=lambda *_: Opaque(descend(levels - 1, results)))
        return fmt.encode(marked, enc_hook=lambda _: inner().value) and None

    return lambda: (descend(4, results := []), results)


def encoding(fmt):
    value = sample_value(fmt)
    rich = {"rich": rich_values(1, 1), "more": [OwnOrder(a=collections.deque([1])), 1j, "\ud800"]}
    large = {"text": ["é\n" * 3000] * 20, "blob": bytes(200_000)}
    records = {"v": [Point(1.5), Open("a", rest={"k": 1}), Plain(1), Defined(1), Fruit.APPLE]}
    wide = tercel.defstruct("Wide", [f"f{n}" for n in range(40)])(*range(40))
    keys = {"v": {1000: 1, 0.5: 2, Fruit.PEAR: 3, ID: 4, dt.date(2024, 1, 1): 5}}
    runs = {"v": [[0.5] * 20, [[0.5, 1.5]] * 10, memoryview(b"abcd")[::2], bytearray(b"ab")]}
    options = {"enc_hook": name_of, "errors": "replace"}
    encoder, cycle = fmt.Encoder(), {}
    cycle["self"] = cycle

    def into(buffer):
        encoder.encode_into(large, buffer, 3)
        return len(buffer)

    yield lambda: fmt.encode(value)
    yield lambda: len(fmt.encode(large))
    yield lambda: fmt.encode(rich, **options)
    yield lambda: fmt.Encoder(order="sorted", **options).encode(rich)
    yield lambda: [fmt.encode(each) for each in (records, wide, keys, runs)]
    yield lambda: [fmt.encode(each, order="sorted") for each in (records, wide)]
    yield lambda: fmt.encode(records, type_hooks={str: str.upper, Point: structs.astuple})
    yield lambda: fmt.encode({"v": tercel.Raw(fmt.encode({"k": 1}))})
    yield lambda: into(bytearray())
    yield lambda: into(tercel.Buffer())
    yield lambda: encoder.encode_into_view(value, bytearray(1000))
    yield with_new_buffers(fmt, lambda: fmt.encode({"k": "v"}))
    yield lambda: (pickle.loads(pickle.dumps(fmt.Encoder(**options))).errors, encoder.errors)
    yield EncodeError, lambda: encoder.encode_into_view(large, bytearray(150_000))
    yield (
        TypeError,
        lambda: encoder.encode_into([large, 1j] if not fmt.needs_document else rich, bytearray()),
    )
    yield TypeError, lambda: fmt.encode({"a": [value, Point(1j)]})
    yield TypeError, lambda: fmt.encode({"a": {1: 1, "a": 2}}, order="sorted")
    yield ValueError, lambda: fmt.encode(rich, enc_hook=refuse)
    yield EncodeError, lambda: fmt.encode({"a": {"\ud800": 1}})
    yield EncodeError, lambda: fmt.encode(Open(rest={"parts": 1}))
    yield ValueError, lambda: fmt.Encoder(enc_hook=name_of, errors="other")
    if hasattr(fmt.Encoder, "canonical"):
        unordered = {"é": {2, 1}, 5: 1.5, "a": [{}], "b": records, "c": wide}
        yield lambda: fmt.encode(unordered, canonical=True)


def decoding(fmt):
    value = sample_value(fmt)
    message = fmt.encode(value)
    large = fmt.encode({"text": ["é\n" * 3000] * 2, "blob": bytes(20_000)})
    rich = fmt.encode({"rich": rich_values(1, 1)})
    long_list, rows = fmt.dumps([None] * 1100), fmt.dumps([{"ab": "c\n", "cd": None}] * 4)
    bad_text = fmt.text_message(b"bad \xff")
    repeated = fmt.map_message([(b"key", 1), (b"key", 2)])
    deep = fmt.deep_message(6, dict)
    strided = memoryview(bytes(byte for byte in message for _ in "12"))[::2]

    yield lambda: fmt.decode(message)
    yield lambda: fmt.Decoder().decode(bytearray(large))
    yield lambda: fmt.decode(rich)
    yield lambda: fmt.decode(strided)
    yield with_new_buffers(fmt, lambda: (len(fmt.loads(long_list)), fmt.decode(rows)))
    if fmt.delimits_text:
        yield lambda: fmt.decode(bad_text, errors="replace")
    yield lambda: fmt.decode(repeated)
    yield lambda: fmt.decode(bytearray(message), type=tercel.Raw).copy()
    yield TruncatedError, lambda: fmt.decode(message[:-9])
    yield DecodeError, lambda: fmt.decode(rows + b"0")
    yield DecodeError, lambda: fmt.decode(bad_text)
    yield DecodeError, lambda: fmt.decode(repeated, duplicate_keys="error")
    yield DecodeError, lambda: fmt.decode(deep, max_depth=4)
    yield TypeError, lambda: fmt.decode(1000)
    yield TypeError, lambda: fmt.Decoder(int, type=int)
    if fmt.hooked:
        hook, hooked = fmt.hooked[0], fmt.dumps([fmt.hooked[1]])
        yield lambda: fmt.decode(hooked, **{hook: lambda *parts: name_of(parts[-1])})
        yield ValueError, lambda: fmt.decode(hooked, **{hook: refuse})


def typed(fmt):
    """Without a format, this is convert."""

    def reader(annotation, value, **options):
        document = tercel.defstruct("Document", [("v", annotation)])
        if fmt:
            return partial(fmt.Decoder(document, **options).decode, fmt.encode({"v": value}))
        return partial(tercel.convert, {"v": value}, document, **options)

    for annotation, good, bad in TYPED:
        yield reader(annotation, good, strict=False)
        yield ValidationError, reader(annotation, bad, strict=False)
    annotations, _, bad = zip(*TYPED[:6], *TYPED[-5:], strict=True)
    yield ValidationError, reader(tuple[annotations], bad, all_errors=True)
    yield reader(list[Opaque], [[1000]], dec_hook=dec_hook)
    yield ValidationError, reader(list[Opaque], [0.5], dec_hook=dec_hook)
    yield ValidationError, reader(list[Opaque], [True], dec_hook=dec_hook)
    yield reader(list[int | str], [1000, "ab"], type_hooks={int: str})
    yield ValidationError, reader(list[int], [1000], type_hooks={int: refuse})


def streams(fmt):
    values = [{"id": 1000 + n, "name": "é" * n} for n in range(3)]
    data, inner = stream_of(fmt, values), fmt.encode({"x": [{}], "rows": [0, values]})
    spoiled = stream_of(fmt, [{"size": "x"}, {"size": 1000}])

    def written(write, value, **options):
        write(value, file := io.BytesIO(), **options)
        return len(file.getvalue())

    def read_past_errors(source, *arguments, **options):
        errors = []
        found = list(fmt.load_iter([source], *arguments, on_error=errors.append, **options))
        return found, [(str(error), error.record, error.raw) for error in errors]

    yield lambda: fmt.load(io.BytesIO(inner))
    yield lambda: list(fmt.load_iter(chunked(data, 40)))
    yield lambda: list(map(bytes, list(fmt.load_iter(chunked(data, 40), tercel.Raw))))
    yield lambda: list(fmt.load_iter([inner], at="$.rows[1]"))
    yield lambda: read_past_errors(spoiled, Closed)
    yield lambda: read_past_errors(data, max_size=5)
    yield lambda: (feeder := fmt.Decoder().feeder()).feed(data[:-5]) + feeder.feed(b"")
    yield lambda: written(fmt.dump, {"blob": bytes(140_000), "rows": values})
    yield lambda: written(fmt.dump_iter, values)
    yield TruncatedError, lambda: list(fmt.load_iter([data[:-5]]))
    yield ValidationError, lambda: list(fmt.load_iter([inner], at="$.other"))
    yield ValueError, lambda: list(fmt.load_iter([spoiled], Closed, on_error=refuse))
    yield ValueError, lambda: fmt.dump(values[0], types.SimpleNamespace(write=refuse))
    yield TypeError, lambda: written(fmt.dump_iter, [*values, {"k": 1j}])
    yield lambda: list(fmt.load_iter([inner], at="$[*][*]", keys=True))
    yield lambda: fmt.load([inner], at="/rows/1")
    yield lambda: read_past_errors(data, at="$.absent")
    if fmt.name == "json":
        yield lambda: read_past_errors(b'{"a":[1]}\n{"a":[""]}\n{\n', int, "$.a", lines=True)
        yield lambda: read_past_errors(b"[1,] // a\n[2\n  3\n[4]\n", comments=True)
        yield lambda: read_past_errors(b'{"a": [1,\n{"b": 2}\n')


def arrays(fmt):
    import numpy as np
    from numpy.typing import NDArray

    grid = np.arange(12, dtype=">f4").reshape(3, 4).T
    others = [np.array([2**63 - 1], "u8"), np.int16(1000), np.array(["ab"]), {np.int8(1): 1}]
    floats, inferred = dict[str, NDArray[np.float32]], dict[str, np.ndarray]
    encode = fmt.encode if fmt else tercel.to_builtins

    def reader(annotation, value):
        if fmt:
            return partial(fmt.Decoder(annotation).decode, fmt.encode({"v": value}))
        return partial(tercel.convert, {"v": value}, annotation)

    yield lambda: encode({"v": [grid, *others]})
    yield TypeError, lambda: encode({"v": np.array([1j])})
    yield reader(floats, grid)
    yield reader(inferred, [[True] * 3] * 2)
    yield reader(inferred, [1] * 300 + [0.5])
    yield ValidationError, reader(floats, [[1.5], [1.5, 2.5]])
    yield ValidationError, reader(floats, [1] * 600 + [1e300])
    if fmt and fmt.name == "cbor":
        yield lambda: fmt.decode(fmt.encode({"v": grid}, typed_arrays=True), type=floats)
        yield lambda: fmt.decode(fmt.encode(grid, typed_arrays=True))


def json_only(fmt):
    value = sample_value(fmt)
    text = fmt.encode(value).decode()
    yield lambda: fmt.decode(text)
    yield lambda: fmt.format(text)
    yield lambda: fmt.encode(value, ensure_ascii=True, indent="\t")
    yield lambda: fmt.encode([Decimal("1.5")], decimal_format="number")
    yield lambda: fmt.Decoder().decode_lines(fmt.Encoder().encode_lines(iter([[1000]] * 2)))
    yield ValidationError, lambda: fmt.decode(f"[{'1' * 30}.5e-340, 1e999]")
    yield DecodeError, lambda: fmt.format(text[:-1])
    yield DecodeError, lambda: fmt.decode('"\ud800"')


def msgpack_only(fmt):
    ext = fmt.Ext(1, b"ab")
    yield lambda: fmt.decode(fmt.encode([ext, fmt.Ext(2, bytearray(3))]), type=list[fmt.Ext])
    yield lambda: (repr(ext), copy.copy(ext))
    yield EncodeError, lambda: fmt.encode([2**64])


def cbor_only(fmt):
    tags = fmt.encode({(fmt.Tag(4000, (1000,)), fmt.FrozenDict(k=(1,))): [fmt.Simple(9), -(2**70)]})
    shared = bytes.fromhex("82 d81c 81 1903e8 d81d 00")
    strings = bytes.fromhex("d90100 82 63616263 d819 00")
    indefinite = bytes.fromhex("9f 7f 6161 6162 ff 5f 4161 ff bf 01 f93c00 ff ff")
    yield lambda: [fmt.decode(each) for each in (tags, shared, strings, indefinite)]
    yield lambda: fmt.decode(shared, type=list[list[int]])
    tag = fmt.Tag
    shaped = tag(28, tag(1040, [[2, 2], tag(72, b"\x80abc")]))
    expanding = fmt.encode([shaped, tag(258, [tag(29, 0), 1000]), tag(41, tag(29, 0))])
    bigfloat, big_exponent = fmt.encode(tag(5, [-9, 3])), fmt.encode(tag(4, [tag(2, b"1"), 1]))
    references = fmt.encode([tag(28, "x" * 300_000), *[tag(29, 0)] * 130])
    yield lambda: (fmt.decode(expanding), fmt.decode(bigfloat))
    yield lambda: fmt.decode(expanding, type=tuple[Any, Any, list[list[int]]])
    yield ValidationError, lambda: fmt.decode(big_exponent)
    yield DecodeError, lambda: fmt.decode(references)
    yield DecodeError, lambda: fmt.decode(shared[:-1] + b"\x01")
    yield DecodeError, lambda: fmt.decode(bytes.fromhex("81 c4 82 01 6161"))


def bson_only(fmt):
    values = [fmt.ObjectId(bytes(12)), fmt.Int64(1), fmt.Timestamp(1, 2), fmt.Regex("a", "i")]
    values += [fmt.Binary(b"ab", 128), fmt.Code("f", {"k": 1}), fmt.MinKey(), fmt.DateTimeMS(2**62)]
    yield lambda: fmt.decode(fmt.encode({"v": values}))
    yield EncodeError, lambda: fmt.encode({"v": {"a\0": 1}})
    yield EncodeError, lambda: fmt.encode([1])


def objects(_):
    rich = {"rich": rich_values(1, 1), 1000: [Point(1.5), Plain(1), OwnOrder(a=1j)], 1: [0] * 99}
    holder = types.SimpleNamespace(first_name="ab", type="Open")
    mapping, cycle = types.MappingProxyType({"size": 1000}), []
    cycle.append(cycle)
    yield lambda: tercel.to_builtins(rich, enc_hook=name_of, str_keys=True, order="sorted")
    yield lambda: tercel.to_builtins(
        [b"ab", ID], builtin_types=[bytes], type_hooks={uuid.UUID: str}
    )
    yield lambda: tercel.convert(holder, Open | Closed, from_attributes=True)
    yield lambda: tercel.convert([mapping] * 2, tuple[Closed, dict[str, int]])
    yield lambda: tercel.convert({"1000": {1000}}, dict[int, list[int]], str_keys=True)
    yield lambda: tercel.convert(["poire é", b"ab"], tuple[Fruit, bytes], builtin_types=[bytes])
    yield TypeError, lambda: tercel.to_builtins(rich)
    yield ValidationError, lambda: tercel.convert(holder, Closed, from_attributes=True)
    yield lambda: copy.copy(tercel.Raw("é"))
    yield lambda: (buffer := tercel.Buffer(10), buffer.resize(1000), bytes(buffer))[2]
    yield tercel.build_info


def forms(fmt):
    """Encoding by annotations, and through the plans of classes."""
    twice = Annotated[int, tercel.Codec(list[int], sum, lambda n: [n, n])]
    stamp = Annotated[dt.datetime, tercel.Meta(epoch="ms")]
    part = tercel.defstruct("Part", [("a", dict[str, twice | None]), ("b", set[stamp])])
    whole = tercel.defstruct(
        "Whole",
        [("part", part, tercel.field(flatten=True))],
        namespace={"c": tercel.computed(lambda _: [1000])},
    )
    value = whole(part({"k": 1000}, {dt.datetime(2020, 1, 1, tzinfo=dt.UTC)}))
    encoder = fmt.Encoder(type=dict[str, list[whole]])
    rows = {"v": [Plain([1000]), Plain(Decimal("1.5")), {"b": [1000], "a": ID}] * 3}
    yield lambda: fmt.encode(value)
    yield lambda: encoder.encode({"v": [value]})
    yield lambda: (fmt.encode(rows), fmt.encode(rows, order="sorted"), tercel.to_builtins(rows))
    yield lambda: tercel.json.encode_str(["a" * 200_000, value])
    yield EncodeError, lambda: encoder.encode({"v": [value, 1000]})
    yield EncodeError, lambda: fmt.encode(whole(part({"k": 1000}, {dt.datetime(2020, 1, 1)})))


def instances(_):
    point, closed = Point(1.5), Closed(size=1000)
    yield lambda: Open("ab", secret=1000)
    yield lambda: (repr(Open("€", [1000])), point.__rich_repr__())
    yield lambda: (Point([1]) < Point([2]), hash(Point((1000,))) == hash(Point((1000,))))
    yield lambda: (structs.asdict(point), structs.astuple(point), structs.replace(closed, size=1))
    yield lambda: (copy.copy(closed), copy.deepcopy(point), closed.__reduce__()[1][1])
    yield lambda: (point.__struct_config__.tag, Open.__struct_excluded__, Open.__struct_extra__)
    yield lambda: name_of(nested(50, Point))
    yield lambda: name_of((cycle := Open(), cycle.parts.append(cycle)))
    yield lambda: name_of((cycle := Closed(size=1), vars(cycle).update(me=cycle)))
    yield TypeError, lambda: Point(y=[1000])
    yield TypeError, lambda: Open([1000], other=1)
    yield TypeError, lambda: structs.replace(point, x=[1000], other=1)
    yield TypeError, lambda: hash(Point([]))
    yield ValueError, lambda: Closed(size=-1000)
    yield AttributeError, lambda: setattr(point, "x", [])


def definitions(_):
    def by_statement():
        class Node(Open, tag=str.lower, kw_only=True, weakref=True):
            __qualname__ = "Outer.Node"
            size: int = field(default=1000, name="é")
            items: tuple[int, ...] = field(default_factory=tuple)

        return Node(), Node.__struct_config__.tag, Node.__struct_encode_fields__

    def with_decoder():
        node = tercel.defstruct("Node", ["a", ("b", list[int], [])], module="here", frozen=True)
        node.decoder = tercel.json.Decoder(list[node], dec_hook=lambda *_: node)
        return node.decoder.decode(b'[{"a": 1}]'), node.__module__

    decoder = tercel.json.Decoder(dict[str, int], strict=False, type_hooks={int: str})
    yield by_statement
    yield with_decoder
    yield lambda: (repr(decoder), decoder.strict, decoder.type_hooks, copy.copy(decoder).type)
    yield TypeError, lambda: tercel.defstruct("Bad", [("a", int, 1000), ("b", int)])
    yield ValueError, lambda: tercel.defstruct("Bad", ["a", "b"], rename=lambda _: "same")
    yield TypeError, lambda: tercel.json.Decoder(list[list | set])


def plans(_):
    """Loads a plan of every kind of node. A full collection drops it from the cache."""
    for annotation, _, _ in TYPED:
        yield partial(lambda annotation: name_of(tercel.json.Decoder(annotation)), annotation)


FOR_EACH_FORMAT = [encoding, forms, decoding, typed, models, errors, paths, streams, arrays]
FOR_EACH_FORMAT += [msgpack_drop_in]
FOR_ONE_FORMAT = {"json": json_only, "msgpack": msgpack_only, "cbor": cbor_only, "bson": bson_only}
WITHOUT_FORMAT = [objects, typed, models, errors, arrays, instances, definitions, plans]


def workload(fmt):
    """Yields a name, the error class or None, and the call. `fmt` may be None."""
    groups = [*FOR_EACH_FORMAT, FOR_ONE_FORMAT.get(fmt.name)] if fmt else WITHOUT_FORMAT
    for group in filter(None, groups):
        for number, item in enumerate(items := group(fmt)):
            name = f"{group.__name__} #{number}, line {items.gi_frame.f_lineno}"
            yield name, *(item if isinstance(item, tuple) else (None, item))
