"""`partial=True`: input that may stop anywhere."""

import dataclasses
import enum
import json
import os
import random
from collections import OrderedDict, deque
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

import pytest

import tercel
from support.guarded import GuardedMemory
from support.typed_cases import Cases, dec_hook, portrait
from tercel import UNSET, After, Before, Codec, Meta, Struct, field

MEMORY = GuardedMemory()
WORDS = ["", "a", "é€😀", 'q"q', "\\", "\n", "[{,:}]", "long " * 20]


def decode(data, type=Any, **options):
    return tercel.json.decode(data, type=type, partial=True, **options)


def prefixes(message):
    return (MEMORY.at_end(message[:size]) for size in range(1, len(message) + 1))


def random_value(rng, depth):
    kind = rng.randrange(4 if depth else 2)
    if kind < 2:
        return rng.choice([None, True, False, 0, -12, 1.5, -2.5e-30, 2**70, *WORDS])
    items = [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else {rng.choice(WORDS) + str(i): v for i, v in enumerate(items)}


def random_messages(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        value = [random_value(rng, 3), {"k": random_value(rng, 3)}]
        options = {"indent": rng.choice([None, 1]), "ensure_ascii": rng.random() < 0.5}
        yield json.dumps(value, **options).encode()


def grows_into(part, whole):
    """Whether only the last value of each container may still differ, by going on."""
    if isinstance(part, str):
        return whole.startswith(part)
    if isinstance(part, dict):
        return list(part) == list(whole)[: len(part)] and grows_into(
            list(part.values()), list(whole.values())
        )
    if isinstance(part, list) and part:
        return part[:-1] == whole[: len(part) - 1] and grows_into(part[-1], whole[len(part) - 1])
    return isinstance(whole, list) if part == [] else repr(part) == repr(whole)


def test_every_prefix_grows_into_the_next():
    for message in random_messages(1, 120):
        before = []
        for prefix in prefixes(message):
            value = decode(prefix)
            assert grows_into(before, value), bytes(prefix)
            assert decode(prefix, list[Any]) == value
            before = value
        assert before == json.loads(message)


def test_every_prefix_against_jiter():
    jiter = pytest.importorskip("jiter")
    compared = 0
    for message in random_messages(2, 60):
        for prefix in map(bytes, prefixes(message)):
            # jiter keeps a number that could go on, and refuses some cut characters.
            if prefix[-1:].isdigit() or prefix[-1] > 127 or b"\\" in prefix[-12:]:
                continue
            expected = jiter.from_json(prefix, partial_mode="trailing-strings")
            assert decode(prefix) == expected, prefix
            compared += 1
    assert compared > 3000


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (b"[", []),
        (b"[1", []),
        (b"[1 ", [1]),
        (b"[1,", [1]),
        (b"[1, -", [1]),
        (b"[1.5e", []),
        (b"[tru", []),
        (b"[true", [True]),
        (b'{"a', {}),
        (b'{"a"', {}),
        (b'{"a": ', {}),
        (b'{"a": 1', {}),
        (b'{"a": "', {"a": ""}),
        (b'{"a": [{"b": null', {"a": [{"b": None}]}),
        (b'"ab', "ab"),
        (b'"a\\', "a"),
        (b'"a\\n\\u00e', "a\n"),
        (b'"a\\ud83d', "a"),
        (b'"a\\ud83d\\ude0', "a"),
        (b'"a\\ud83d\\ude00', "a😀"),
        (b'"a\xf0\x9f\x98', "a"),
        (b'"\\n\xc3\xa9\xe2\x82', "\né"),
        (b"12", 12),
        (b"null", None),
    ],
)
def test_what_is_kept(text, value):
    assert decode(text) == value


@pytest.mark.parametrize("text", ["", " \n", "-", "1.", "tru"])
def test_no_value_yet(text):
    with pytest.raises(tercel.TruncatedError):
        decode(text)


class Nothing(Struct):
    pass


MALFORMED = b"""
    [1,] [1,,2 [01 [1.e [trx [truex [1x [} {1 {"a"1 {"a":1,2 {"a":, ["a""b [1]] [1]"a ["\\x ["\\u12x
    ["\x01 ["\xff ["\xed\xa0 ["\xe2\x82\\ ["\\udc00 {"\xff {"\xff" {"\\x [[1:2 [-x
""".split()


@pytest.mark.parametrize("text", MALFORMED)
@pytest.mark.parametrize("kind", [Any, Nothing, dict[str, tercel.Raw]])
def test_malformed_input_is_still_an_error(text, kind):
    with pytest.raises(tercel.DecodeError) as caught:
        decode(b'{"k":' + text, kind)
    assert not isinstance(caught.value, tercel.TruncatedError | tercel.ValidationError)


def test_damaged_input_is_refused_unless_it_could_go_on():
    rng = random.Random(3)
    for message in random_messages(3, 1500):
        data = bytearray(message[: rng.randrange(1, len(message) + 1)])
        data[rng.randrange(len(data))] = rng.choice(b'"\\,:[]{} 0-e')
        outcomes = []
        for partial in (False, True):
            try:
                tercel.json.decode(data, partial=partial)
                outcomes.append(None)
            except tercel.ValidationError:
                outcomes.append(None)  # a number out of range, which may be left out
            except tercel.DecodeError as error:
                outcomes.append(None if type(error) is tercel.TruncatedError else error.pos)
        # Only the option looks at the UTF-8 of a cut string, and it comes to a key's later.
        if data.isascii():
            assert outcomes[0] == outcomes[1], data
        else:
            assert outcomes[0] is None or outcomes[1] is not None, data


def test_the_limit_on_depth_holds():
    assert decode("[[[", max_depth=3) == [[[]]]
    for text, options in [("[[[[", {"max_depth": 3}), ("[" * 5000, {})]:
        with pytest.raises(RecursionError):
            decode(text, **options)


class Colour(enum.Enum):
    RED = "red"
    REDDISH = "reddish"


class Cat(Struct, tag=True):
    name: str


class Dog(Struct, tag=True):
    name: str


class One(Struct, tag=1, array_like=True):
    text: str


class Twelve(Struct, tag=12, array_like=True):
    text: str


@dataclasses.dataclass
class Circle:
    kind: Literal[1]
    note: str

    def __post_init__(self):
        assert self.note == "whole"


@dataclasses.dataclass
class Square:
    kind: Literal[12]
    note: str


class Point(NamedTuple):
    x: int
    label: str = "none"


class Movie(TypedDict):
    title: str
    year: int


class Address(Struct):
    city: str
    street: str

    def __post_init__(self):
        assert self.street == "whole"


def whole_only(value):
    assert value in ("whole", ["whole", "whole"])
    return value


Whole = Annotated[str, Before(whole_only), Meta(min_length=5, pattern="e$"), After(whole_only)]


class Everything(Struct, kw_only=True):
    text: Whole = field(aliases=["words"])
    texts: Annotated[list[Whole], Meta(min_length=2), After(whole_only)]
    address: Address = field(flatten=True)
    colour: Colour
    day: date
    pets: list[Cat | Dog]
    rows: list[One | Twelve]
    shapes: list[Circle | Square]
    point: Point
    pair: tuple[int, str]
    movie: Movie
    counts: Annotated[dict[int, float], Meta(min_length=2)]
    members: set[str]
    queue: deque[int]
    ordered: OrderedDict[str, int]
    either: Annotated[list[int] | list[str] | str, tercel.Untagged]
    split: Annotated[list[str], Before(lambda text: text.split(","))]
    coded: Annotated[int, Codec(str, decode=lambda text: int(text, 16), encode=hex)]
    raw: tercel.Raw
    maybe: Cat | None = None
    rest: dict[str, list[int]] = field(extra=True)


EVERYTHING = b"""{"words": "whole", "texts": ["whole", "whole"], "city": "Ume\\u00e5",
    "street": "whole", "colour": "reddish", "day": "2030-01-02",
    "pets": [{"type": "Cat", "name": "Tom"}, {"name": "Rex", "x": [{}, 1], "type": "Dog"}],
    "rows": [[1, "a"], [12, "b", [0]]],
    "shapes": [{"kind": 1, "note": "whole"}, {"note": "n", "kind": 12}],
    "point": [10, "p"], "pair": [10, "p"], "movie": {"title": "Up", "year": 2009},
    "counts": {"1": 0.5, "22": 2}, "members": ["ab", "cd"], "queue": [10, 20],
    "ordered": {"a": 10}, "either": ["a", "b"], "split": "a,b", "coded": "0xff",
    "raw": [1, {"a": 2}], "maybe": {"name": "Kit"}, "other": [10, 20]}"""


@pytest.mark.parametrize(
    "options", [{}, {"all_errors": True}, {"duplicate_keys": "error"}], ids=str
)
def test_every_prefix_of_every_kind_of_type(options):
    decoder = tercel.json.Decoder(Everything, partial=True, **options)
    whole = tercel.json.decode(EVERYTHING, type=Everything)
    settled = set()
    for size in range(1, len(EVERYTHING) + 1):
        value = decoder.decode(EVERYTHING[:size])
        same = {
            name for name in whole.__struct_fields__ if getattr(value, name) == getattr(whole, name)
        }
        assert settled <= same, EVERYTHING[:size]
        settled = same
    assert value == whole


@pytest.mark.parametrize(
    ("cut", "name", "expected"),
    [
        (b'"words": "wh', "text", "wh"),
        (b'"words": "wh', "texts", UNSET),
        (b'"words": "wh', "maybe", None),
        (b'["whole", "w', "texts", ["whole", "w"]),
        (b'"colour": "red', "colour", UNSET),
        (b'"2030-01-02', "day", UNSET),
        (b'{"type": "Cat', "pets", []),
        (b'{"type": "Cat"', "pets", [Cat(UNSET)]),
        (b'"x": [{}, 1], "ty', "pets", [Cat("Tom")]),
        (b'"type": "Dog"', "pets", [Cat("Tom"), Dog("Rex")]),
        (b'"a"], [1', "rows", [One("a")]),
        (b'"a"], [12,', "rows", [One("a"), Twelve(UNSET)]),
        (b'[{"kind": 1', "shapes", []),
        (b'"point": [1', "point", Point(UNSET)),
        (b'"pair": [10, ', "pair", (10,)),
        (b'"Up", "year": 20', "movie", {"title": "Up"}),
        (b'0.5, "22": 2', "counts", {1: 0.5}),
        (b'["ab", "c', "members", {"ab", "c"}),
        (b'"queue": [10, 2', "queue", deque([10])),
        (b'"ordered": {', "ordered", OrderedDict()),
        (b'"either": ["a"', "either", UNSET),
        (b'"split": "a,', "split", UNSET),
        (b'"0xf', "coded", UNSET),
        (b'"raw": [1, ', "raw", UNSET),
        (b'"other": [10, 2', "rest", {"other": [10]}),
    ],
)
def test_what_an_open_value_holds(cut, name, expected):
    value = getattr(decode(EVERYTHING[: EVERYTHING.index(cut) + len(cut)], Everything), name)
    assert (type(value), value) == (type(expected), expected)


def test_no_prefix_of_a_valid_message_is_invalid_for_any_type():
    checked = 0
    for seed in range(int(os.environ.get("TERCEL_SEEDS", "400"))):
        rng = random.Random(seed)
        case = Cases(tercel, rng).any(3)
        options = {"type": list[case.annotation], "dec_hook": dec_hook, "strict": seed % 3 > 0}
        try:
            message = tercel.json.encode([case.fitting(rng)])
            whole = tercel.json.decode(message, **options)
        except (TypeError, tercel.DecodeError):  # an ambiguous union, or a value that does not fit
            continue
        decoder = tercel.json.Decoder(partial=True, **options)
        for size in range(1, len(message)):
            assert len(decoder.decode(message[:size])) <= 1
        assert portrait(decoder.decode(message)) == portrait(whole)
        checked += 1
    assert checked > 100


def test_open_models_hold_unset_and_run_no_initializer():
    address = decode('{"city": "Um', Everything).address
    assert (address.city, address.street) == ("Um", UNSET)
    assert vars(decode('{"kind": 1, ', Circle)) == {"kind": 1, "note": UNSET}


def test_whole_values_are_checked():
    class Strict(Struct, forbid_unknown_fields=True):
        n: int = 0

    for text, kind, words in [
        ('[1, "a", 2', list[int], r"`\$\[1\]`"),
        ('{"n": [', Strict, r"got `array` - at `\$.n`"),
        ('{"m": 1', Strict, "unknown field `m`"),
        ('[{}, {"ti', list[Movie], "missing required field"),
        ('{"type": "Fox", ', Cat | Dog, "Invalid value 'Fox'"),
        ("[1, 2, 3, ", tuple[int, int], "length 2"),
    ]:
        with pytest.raises(tercel.ValidationError, match=words):
            decode(text, kind)
    with pytest.raises(tercel.ValidationError) as caught:
        decode('{"a": ["x", 1], "b": [2, null, {', dict[str, list[int]], all_errors=True)
    assert [error.path for error in caught.value.errors] == [("a", 0), ("b", 1), ("b", 2)]


def test_a_union_without_its_tag_is_no_value_yet():
    with pytest.raises(tercel.TruncatedError):
        decode('{"name": "Tom", ', Cat | Dog)


def test_with_the_other_options():
    assert decode('{"a": [1, 2], "b": ["x', at="$.a") == [1, 2]
    assert decode('{"a": [1, 2], "b": ["x', list[str], at="$.b") == ["x"]
    for text in ['{"a": [1', '{"b": 1', '{"b']:
        with pytest.raises(tercel.TruncatedError):
            decode(text, at="$.b")
    for text in ["[1, /", "[1, /* é"[:-1], b"[1, // \xc3", "[[],"]:
        assert len(decode(text, comments=True, trailing_commas=True)) == 1
    assert decode("[Infinity, Na", allow_nan=True) == [float("inf")]
    assert decode(b'["\xff\xc3', errors="replace") == ["\ufffd"]
    lines = tercel.json.Decoder(partial=True).decode_lines
    assert lines('{"a":1}\n{"a":"x') == [{"a": 1}, {"a": "x"}]
    assert lines("[1]\ntru") == [[1]]


def test_a_hooks_truncated_error_is_its_own():
    with pytest.raises(tercel.TruncatedError):
        decode("[1.5, ", float_hook=lambda _: tercel.json.decode("["))
