import pickle
import typing
from datetime import datetime, timedelta
from typing import Annotated, Generic, NewType, Optional, TypeVar

import pytest

from tercel import After, Before, Codec, Meta, UnsetType, Untagged
from tercel._types.resolve import resolve

T = TypeVar("T")
HEX = Codec(str, bytes.fromhex, bytes.hex)


@pytest.mark.parametrize("marker", [Before(str.strip), After(str.strip), HEX])
def test_a_marker_is_a_value(marker):
    twin = pickle.loads(pickle.dumps(marker))
    assert (twin, hash(twin), repr(twin)) == (marker, hash(marker), repr(marker))
    assert marker != After(len)
    with pytest.raises(AttributeError):
        marker.function = len
    with pytest.raises(TypeError, match="not an acceptable base"):
        type("Sub", (type(marker),), {})


def test_a_marker_needs_functions():
    with pytest.raises(TypeError, match="`function` must be callable, got int"):
        After(1)
    with pytest.raises(TypeError, match="`encode` must be callable, got NoneType"):
        Codec(str, decode=int, encode=None)


def test_a_function_need_not_be_hashable():
    class Check:
        __hash__ = None

        def __call__(self, value):
            return value

    assert resolve(Optional[Annotated[int, After(Check())]]).members[0].after  # noqa: UP045


def test_markers_keep_the_order_written_through_wrappers():
    inner = NewType("Inner", Annotated[str, Before(str.strip), After(str.lower)])
    found = resolve(Annotated[inner | UnsetType, After(str.upper), Before(str), After(len)])
    assert found.before == [str.strip, str]
    assert found.after == [str.lower, str.upper, len]


def test_an_annotated_codec_goes_before_that_of_the_class():
    class Base:
        __tercel_codec__ = Codec(int, int, int)

    class Child(Base):
        pass

    class Plain(Base):
        __tercel_codec__ = None

    assert resolve(Child).codec is Base.__tercel_codec__
    assert resolve(Annotated[Child, HEX]).codec is HEX
    assert resolve(Annotated[Child | UnsetType, HEX]).codec is HEX
    assert resolve(Plain).codec is None


def test_the_wire_of_a_generic_class_takes_its_arguments():
    class Stack(Generic[T]):
        __tercel_codec__ = Codec(list[T], list, list)

    class Names(Stack[str]):
        pass

    assert resolve(Stack[int]).codec.wire == list[int]
    assert resolve(Names).codec.wire == list[str]


def test_an_epoch_passes_through_an_optional():
    found = resolve(Annotated[datetime | None, Meta(epoch="ms")])
    assert (found.epoch, [member.epoch for member in found.members]) == (None, ["ms", None])
    assert resolve(Annotated[timedelta, Meta(epoch="s")]).constraints == {}


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (Annotated[int, Meta(epoch="s")], "Can only set `epoch` on a datetime or timedelta"),
        (Annotated[int, Meta(finite=True)], "Can only set `finite` on a float or Decimal"),
        (Annotated[datetime, Meta(epoch="s", tz=False)], "`tz=False` cannot hold"),
        (Annotated[datetime, Meta(epoch="s"), HEX], "put `epoch` inside"),
        (Annotated[int, Meta(strict=True), Meta(strict=False)], "Multiple `Meta`"),
        (Annotated[bytes, HEX, HEX], "Multiple `Codec`"),
        (type("Odd", (), {"__tercel_codec__": 1}), "`Odd.__tercel_codec__` must be"),
    ],
)
def test_what_cannot_combine(annotation, message):
    with pytest.raises(TypeError, match=message):
        resolve(annotation)


def test_the_units_of_an_epoch():
    with pytest.raises(ValueError, match="'s', 'ms', 'us' or 'ns', got 'h'"):
        Meta(epoch="h")


@pytest.mark.parametrize("wrap", [lambda t: t, lambda t: typing.List[t].__args__[0]])  # noqa: UP006
def test_untagged_unions_keep_their_own_orders(wrap):
    for first, second in (int, float), (float, int):
        annotation = wrap(Annotated[first | second, Untagged])
        assert [member.cls for member in resolve(annotation).members] == [first, second]
        assert {annotation: 1}[annotation] == 1
