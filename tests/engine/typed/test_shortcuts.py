"""The short ways of typed decoding give what the long ones do, and what Python itself would."""

import dataclasses
import enum
import gc
import pickle
import random
import sys
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict

import pytest

import tercel
from tercel import Codec, Meta, convert


class Item(TypedDict):
    a: int
    b: NotRequired[list[int]]
    a_key_that_is_longer_than_a_word: str


class Pair(NamedTuple):
    x: int
    y: str = "y"


class Level(enum.IntEnum):
    LOW = 1


def outcome(call, *args, **options):
    try:
        return repr(call(*args, **options))
    except tercel.ValidationError as error:
        first = (error.errors or [error])[0]
        return first.code, first.path


TYPES = [
    Item,
    Pair,
    tuple[int, str],
    tuple[int, ...],
    list[str],
    frozenset[int],
    dict[int, int],
    dict[str, float],
    dict[str, list[int]],
    dict[int | None, Level],
    Annotated[list[int], Meta(max_length=1)],
    list[Annotated[float, Meta(gt=0, le=2.5)]],
    list[Annotated[int, Meta(ge=1, lt=7)]],
    list[Annotated[str, Meta(min_length=1, max_length=2)]],
]
SCALARS = [0, 1, 7, -1, 2**70, 0.0, 1.5, 2.5, "", "a", "abc", True, None]
KEYS = [*Item.__annotations__, "a_key_that_is_longer_than_a_worD", 0, 12, -3, 10**18, "01", "7"]


@pytest.mark.parametrize("annotation", TYPES, ids=str)
def test_shortcuts_agree_with_the_careful_walk(annotation):
    """With `all_errors` every node is careful, and takes no shortcut."""
    rng = random.Random(1)
    accepted = 0
    for _ in range(600):
        pool = rng.sample([*SCALARS, [1]], 2)
        items = [rng.choice(pool) for _ in range(rng.randrange(4))]
        entries = dict(zip(rng.sample(rng.choice([KEYS, KEYS[:3]]), 3), items, strict=False))
        whole = dict(rng.sample(list(zip(KEYS, [1, items, "a"], strict=False)), rng.randint(2, 3)))
        for value in items, entries, whole:
            for call, given in (convert, value), (tercel.json.decode, tercel.json.encode(value)):
                short = outcome(call, given, type=annotation)
                long = outcome(call, given, type=annotation, all_errors=True)
                assert isinstance(short, str) == isinstance(long, str), value
                assert short == long or not isinstance(short, str), value
                accepted += isinstance(short, str)
    assert accepted > 0


@pytest.mark.parametrize("order", ["abc", "acb", "bac", "cba", "ac", "ca", "abca"])
def test_a_typeddict_keeps_the_order_of_its_keys(order):
    cls = TypedDict("cls", {"a": int, "b": NotRequired[int], "c": int})  # noqa: UP013
    text = "{" + ",".join(f'"{key}":{i}' for i, key in enumerate(order)) + "}"
    result = tercel.json.decode(text, type=cls)
    assert list(result.items()) == list(tercel.json.decode(text).items())
    assert all(result[key] == value for key, value in list(result.items()))


def test_a_typeddict_that_holds_a_container_is_collected():
    text = '{"a": 1, "b": [], "a_key_that_is_longer_than_a_word": ""}'
    assert gc.is_tracked(tercel.json.decode(text, type=Item))


def test_convert_gives_copies():
    entries, items = {"a": 1}, [1]
    assert convert(entries, dict[str, int]) is not entries
    assert convert([items], list[list[int]])[0] is not items


def test_a_hook_that_changes_a_dict_leaves_nothing_unchecked():
    entries = {"a": 1, "b": "not an int"}

    def drop_b(value):
        entries.pop("b", None)
        return value

    with pytest.raises(tercel.ValidationError):
        convert(entries, dict[str, Annotated[int, tercel.After(drop_b)]])


def test_decimals_are_those_of_the_constructor():
    rng = random.Random(1)
    texts = ["0", "-0", "0.000", "00.10", "5.", ".5", "9" * 19, "9" * 20, "1e3", "-1_0"]
    for _ in range(2000):
        digits = "".join(rng.choices("00123456789", k=rng.randint(1, 21)))
        point = rng.randrange(len(digits) + 1)
        texts.append(
            rng.choice(["", "-"]) + digits[:point] + rng.choice(["", "."]) + digits[point:]
        )
    for text, ours in zip(texts, convert(texts, list[Decimal]), strict=True):
        theirs = Decimal(text)
        assert (ours.as_tuple(), hash(ours), str(ours * 3), ours.adjusted()) == (
            theirs.as_tuple(),
            hash(theirs),
            str(theirs * 3),
            theirs.adjusted(),
        )
        assert sys.getsizeof(ours) == sys.getsizeof(theirs)
    for text in "", "-", ".", "1.2.3", "--1", "1-":
        with pytest.raises(tercel.ValidationError):
            convert(text, Decimal)


def test_dates_and_durations_are_those_of_the_constructors():
    rng = random.Random(1)
    dates = [date.min, date.max, *(date.fromordinal(rng.randint(1, 3652059)) for _ in range(200))]
    spans = [timedelta.min, timedelta.max, timedelta(0), -timedelta.resolution, timedelta(-1)]
    spans += [timedelta(seconds=rng.uniform(-1e7, 1e7)) for _ in range(200)]
    for values in dates, spans:
        ours = tercel.json.decode(tercel.json.encode(values), type=list[type(values[0])])
        assert [(repr(x), hash(x), pickle.dumps(x)) for x in ours] == [
            (repr(x), hash(x), pickle.dumps(x)) for x in values
        ]


@pytest.mark.parametrize("slots", [False, True])
def test_instances_are_those_of_the_constructor(slots):
    cls = dataclasses.make_dataclass("Point", [("x", int), ("y", Any, None)], slots=slots)
    decode = tercel.json.Decoder(list[cls]).decode
    text = '[{"y": [1], "x": 1}, {"x": 2}, {"x": 3, "y": 4}]'
    points = decode(text)
    assert points == [cls(1, [1]), cls(2), cls(3, 4)]
    if not slots:
        points[2].z = 5
        assert list(vars(points[2]).items()) == [("x", 3), ("y", 4), ("z", 5)]
    del points[1].x
    assert not hasattr(points[1], "x")
    seen = []
    cls.x = property(None, lambda _, value: seen.append(value))
    decode(text)
    assert seen == [1, 2, 3]


def test_an_instance_of_a_codecs_class_is_not_decoded_again():
    class Halved(int):
        __tercel_codec__ = Codec(int, decode=lambda n: Halved(n // 2), encode=lambda n: n * 2)

    class Ratio(float, enum.Enum):
        HALF = 0.5

    assert convert([Halved(4), 4], list[Halved]) == [4, 2]
    assert convert([Ratio.HALF, 0.5], list[Ratio]) == [Ratio.HALF] * 2
