"""What is refused, and the types that go beyond msgspec's."""

import copy
import dataclasses
import enum
import gc
import ipaddress
import pickle
import re
import weakref
from collections import OrderedDict, defaultdict, deque
from datetime import date
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Optional, TypedDict, TypeVar

import pytest

import tercel
from tercel import Meta, Struct, Untagged, ValidationError, bson, cbor, convert, msgpack


class A(Struct):
    x: int


class B(Struct):
    x: int
    y: int = 0


class Keys(TypedDict):
    key: str


class Custom:
    pass


class Name(str):
    pass


class Count(int):
    pass


def tagged(name, **config):
    return tercel.defstruct(name, [], **{"tag": True, **config})


def through(fmt, value, annotation, **options):
    return fmt.decode(fmt.encode({"v": value}), type=dict[str, annotation], **options)["v"]


REFUSED = [
    (A | B, "all Struct types must be tagged"),
    (tagged("A") | tagged("A"), "unique `tag` values"),
    (tagged("A") | tagged("B", tag=1), "both `int` and `str` tags"),
    (tagged("A") | tagged("B", tag_field="k"), "the same `tag_field`"),
    (tagged("A") | tagged("B", array_like=True), "`array_like=True` and `array_like=False`"),
    (A | Keys, "more than one dict-like type"),
    (list | set, "more than one array-like (list, set, tuple) type"),
    (tagged("A", array_like=True) | list, "more than one array-like type"),
    (str | bytes, "more than one str-like type"),
    (enum.Enum("E", "a") | int, "more than one int-like type"),
    (Path | int, "containing a custom type"),
    (Path | Custom, "more than one custom type"),
    (Annotated[A | B, Untagged] | dict, "more than one dict-like type"),
    (Literal[1.5], "Literal may only contain"),
    (enum.Enum("E", {"a": 1, "b": "b"}), "all str or all int"),
    (Annotated[str, Meta(gt=1)], "Can only set `gt` on a numeric type"),
    (Annotated[str | None, Meta(gt=1)], "Can only set `gt` on a numeric type"),
    (Annotated[int | float, Meta(gt=1)], "Can only set `gt` on a numeric type"),
    (Annotated[int, Meta(gt=1), Meta(gt=2)], "Multiple `Meta` annotations setting `gt`"),
    (Annotated[int, Meta(lt=1), Meta(le=2)], "Cannot set both `lt` and `le`"),
    (TypeVar("T", int, str), "has constraints"),
    (dict[int], "is not supported"),
    ("int", "is not supported"),
]


@pytest.mark.parametrize(("annotation", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
def test_a_refusal_names_the_annotation(fmt, annotation, reason):
    with pytest.raises(TypeError, match=re.escape(reason)) as caught:
        fmt.Decoder(annotation)
    assert repr(annotation) in str(caught.value)


def test_a_refusal_names_the_field():
    with pytest.raises(TypeError) as caught:
        tercel.json.Decoder(list[tercel.defstruct("Outer", [("ok", int), ("bad", dict[int])])])
    assert caught.value.__notes__ == ["in `Outer.bad`"]


@pytest.mark.parametrize(
    "meta", [Meta(gt=2**63 - 1), Meta(lt=-(2**63)), Meta(le=2**63), Meta(multiple_of=2**64)]
)
def test_int_bounds_fit_64_bits(meta):
    with pytest.raises(ValueError, match="not supported"):
        tercel.json.Decoder(Annotated[int, meta])


def test_meta_is_a_value():
    meta = Meta(ge=Decimal("0.5"), examples=[1])
    assert pickle.loads(pickle.dumps(meta)) == copy.deepcopy(meta) == meta != Meta(ge=0.5)
    assert hash(meta) == hash(Meta(ge=0.5))
    with pytest.raises(AttributeError):
        meta.ge = 1
    assert pickle.loads(pickle.dumps(Untagged)) is Untagged


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (Annotated[str | None, Meta(max_length=3)], ["abc", None], ["abcd"]),
        (Annotated[int | tercel.UnsetType, Meta(gt=0)], [1], [0]),
        (Annotated[Annotated[int, Meta(gt=0)] | None, Meta(lt=3)], [1, 2, None], [0, 3]),
        (Annotated[Decimal, Meta(ge=0.1, multiple_of=Decimal("0.05"))], ["0.1"], ["0.05", "0.12"]),
        (Annotated[int, Meta(lt=0)] | Annotated[int, Meta(gt=9)], [-1, 10], [0, 9]),
        (Literal["auto"] | Annotated[str, Meta(pattern=r"^\d+$")], ["auto", "12"], ["a"]),
        (Literal[1, True] | Literal["a", None, 2], [1, 2, True, "a", None], [3, False, "b"]),
        (Literal[1] | int, [1, 2], ["1"]),
    ],
    ids=str,
)
def test_constraints_and_overlaps(fmt, annotation, good, bad):
    for value in good:
        assert str(through(fmt, value, annotation)) == str(value)
    for value in bad:
        with pytest.raises(ValidationError):
            through(fmt, value, annotation)


def test_any_takes_over_a_union(fmt):
    assert through(fmt, {"x": 1}, Any | A | B | str | bytes) == {"x": 1}


def test_an_untagged_union_keeps_its_order(fmt):
    # To typing these two are equal, and its cache would give one for the other.
    for first, second in (A, B), (B, A):
        annotation = Annotated[first | second, Untagged]
        assert type(through(fmt, {"x": 1}, annotation)) is first
        assert type(through(fmt, {"x": 1}, Optional[annotation])) is first  # noqa: UP045
        assert annotation in {annotation}


def test_an_untagged_union_among_other_members(fmt):
    annotation = Annotated[A | Keys | None, Untagged] | int
    for value, expected in ({"x": 1}, A(1)), ({"key": "k"},) * 2, (None, None), (1, 1):
        assert through(fmt, value, annotation) == expected
    with pytest.raises(ValidationError):
        through(fmt, {"other": 1}, annotation)


@pytest.mark.parametrize(
    ("value", "annotation"),
    [
        (Path("a/b"), Path),
        (PurePosixPath("/a"), PurePosixPath | None),
        (ipaddress.ip_address("10.0.0.1"), ipaddress.IPv4Address),
        (ipaddress.ip_network("2001:db8::/32"), ipaddress.IPv6Network),
        (ipaddress.ip_interface("10.0.0.1/8"), ipaddress.IPv4Interface),
        (deque([A(1)]), deque[A]),
        (deque([1]), deque),
        (OrderedDict(b=A(1), a=A(2)), OrderedDict[str, A]),
        (defaultdict(list, a=[1]), defaultdict[str, list[int]]),
        (defaultdict(None, a=A(1)), defaultdict[str, A]),
        (cbor.FrozenDict(a=A(1)), cbor.FrozenDict[str, A]),
        (Name("a"), Name),
        (Count(1), Count),
    ],
    ids=str,
)
def test_types_beyond_msgspecs(fmt, value, annotation):
    result = through(fmt, value, annotation)
    assert (type(result), repr(result)) == (type(value), repr(value))


def test_a_bad_address():
    with pytest.raises(ValidationError, match=r"Expected 4 octets.* at `\$\[0\]`"):
        convert(["10.0"], list[ipaddress.IPv4Address])


def test_the_hook_is_asked_first():
    def hook(annotation, value):
        if annotation is Name:
            raise NotImplementedError
        return deque(["hooked"])

    undecodable = deque[tercel.defstruct("Bad", [("x", A | B)])]
    result = convert([[1], "a"], tuple[undecodable, Name], dec_hook=hook)
    assert result == (deque(["hooked"]), "a")
    with pytest.raises(ValidationError, match="must be tagged"):
        convert([1], undecodable)


def test_type_hooks(fmt):
    class Child(Custom):
        pass

    hooks = {Custom: lambda value: ("custom", value), date: date.fromordinal}
    assert through(fmt, [1, None], list[date | None], type_hooks=hooks) == [date.min, None]
    assert through(fmt, [1, "a"], list[Child | int], type_hooks=hooks) == [1, ("custom", "a")]
    with pytest.raises(TypeError, match="more than one custom type"):
        fmt.Decoder(Custom | Child, type_hooks=hooks)


@pytest.mark.parametrize(
    ("module", "value"),
    [
        (msgpack, msgpack.Ext(1, b"a")),
        (cbor, cbor.Tag(999, [1])),
        (cbor, cbor.Simple(5)),
        (cbor, cbor.UNDEFINED),
        (bson, bson.ObjectId(b"123456789012")),
        (bson, bson.Int64(1)),
        (bson, bson.Decimal128("1.5")),
        (bson, bson.Timestamp(1, 2)),
        (bson, bson.Regex("a", "i")),
        (bson, bson.Binary(b"a", 0)),
        (bson, bson.Binary(b"a", 128)),
        (bson, bson.Binary(b"a" * 16, 4)),
        (bson, bson.Code("f()")),
        (bson, bson.MinKey()),
        (bson, bson.DateTimeMS(0)),
        (bson, bson.DateTimeMS(2**60)),
    ],
    ids=lambda value: getattr(value, "__name__", repr(value)),
)
def test_a_formats_own_classes(module, value):
    for result in through(module, value, type(value) | None), convert(value, type(value)):
        assert (type(result), result) == (type(value), value)
    with pytest.raises(ValidationError):
        through(module, [], type(value))


@pytest.mark.parametrize("make", [tercel.defstruct, dataclasses.make_dataclass])
def test_a_class_keeps_its_own_plan_and_dies_with_it(make):
    base = make("Base", [("x", date)])
    assert convert({"x": "0001-01-01"}, base).x == date.min
    assert convert([{"x": 1}], list[base], type_hooks={date: str})[0].x == "1"
    assert convert([{"x": "0001-01-01"}], list[base])[0].x == date.min
    child = make("Child", [("y", int)], bases=(base,))
    assert convert({"x": date.min, "y": 1}, child) == child(date.min, 1)
    alive = weakref.ref(base)
    del base, child
    gc.collect()
    gc.collect()
    assert alive() is None


def test_a_failure_leaves_no_half_made_plan():
    outer = tercel.defstruct("Outer", [("inner", tercel.defstruct("Inner", [("x", dict[int])]))])
    for annotation in outer, outer, list[outer]:
        with pytest.raises(TypeError, match="not supported"):
            tercel.json.Decoder(annotation)
