"""`decode(at=)` gives what a walk of the decoded value does."""

import json
import pickle
import random

import pytest

import tercel

KEYS = ["a", "b", "0", "7", "", "é", "a/b~", 'q"', "long" * 20, "*"]
DOCUMENT = {"a": {"rows": [{"id": 1}, {"id": "x"}, {"id": None}], "n": 5}, "z": [1.5]}


class Row(tercel.Struct):
    id: int


def random_value(rng, depth):
    kind = rng.randrange(4 if depth else 1)
    if kind == 0:
        return rng.choice([None, True, -3, 2.5, "", "é" * 40, '],"'])
    items = [random_value(rng, depth - 1) for _ in range(rng.randrange(7))]
    return items if kind == 1 else dict(zip(rng.sample(KEYS, len(items)), items, strict=True))


def places(value, steps=()):
    yield steps, value
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(inner, (*steps, step))


def spellings(steps):
    yield "$" + "".join(f"[{json.dumps(step)}]" for step in steps)
    if steps:
        yield "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def test_every_path_against_a_walk(fmt):
    rng = random.Random(1)
    for _ in range(40):
        document = {"b": random_value(rng, 3), "a": random_value(rng, 3)}
        message = fmt.encode(document)
        for steps, value in places(document):
            for at in spellings(steps):
                assert fmt.decode(message, at=at) == value, at


def test_every_item_of_a_long_array(fmt):
    items = [[i] if i % 3 else i for i in range(200)]
    message = fmt.encode({"v": items})
    assert [fmt.decode(message, at=f"$.v[{i}]") for i in range(200)] == items


def test_the_type_describes_the_value_and_errors_have_the_whole_path(fmt):
    message = fmt.encode(DOCUMENT)
    assert fmt.decode(message, type=Row, at="$.a.rows[0]") == Row(1)
    with pytest.raises(tercel.ValidationError, match=r"at `\$.a.rows\[1\].id`") as caught:
        fmt.decode(message, type=list[Row], at="/a/rows", all_errors=True)
    assert [error.path for error in caught.value.errors] == [("a", "rows", i, "id") for i in (1, 2)]


@pytest.mark.parametrize(
    ("at", "words", "path"),
    [
        ("$.a.row", "missing required field `row`; it has `rows`, `n`", ("a",)),
        ("$.a.rows[3]", "length >= 4 for the step `[3]`, got 3", ("a", "rows")),
        ("$.a.n.x", "Expected `object` for the step `x`, got `int`", ("a", "n")),
        ("$.z.x", "Expected `object` for the step `x`, got `array`", ("z",)),
        ("$[0]", "Expected `array` for the step `[0]`, got `object`", ()),
        ("/z/0/0", "Expected `array | object` for the step `0`, got `float`", ("z", 0)),
    ],
)
def test_a_missing_step_is_named(fmt, at, words, path):
    with pytest.raises(tercel.ValidationError) as caught:
        fmt.decode(fmt.encode(DOCUMENT), at=at)
    assert words in str(caught.value)
    assert caught.value.path == path


def test_the_first_of_a_repeated_key_is_followed(fmt):
    message = fmt.map_message([(b"a", 1), (b"b", 2), (b"b", 3)])
    assert fmt.decode(message, at="$.b") == 2
    with pytest.raises(tercel.DecodeError, match="Duplicate key"):
        fmt.decode(message, at="$.a", duplicate_keys="error")


def test_all_of_the_message_is_checked(fmt):
    message = fmt.encode({"before": ["é"], "v": 1, "after": [[["é"]]]})
    for size in range(len(message)):
        with pytest.raises(tercel.DecodeError):
            fmt.decode(message[:size], at="$.v")
    with pytest.raises(tercel.DecodeError):
        fmt.decode(message + message, at="$.v")
    with pytest.raises(RecursionError):
        fmt.decode(message, at="$.v", max_depth=3)
    for at in [message.index(b"\xc3"), message.rindex(b"\xc3")] * fmt.delimits_text:
        with pytest.raises(UnicodeDecodeError):
            fmt.decode(message[:at] + b"\xff" + message[at + 1 :], at="$.v")


def test_nothing_else_is_built():
    seen = []
    assert tercel.json.decode("[0.5, [1.5], 2.5]", at="$[1]", float_hook=seen.append) == [None]
    assert seen == ["1.5"]


def test_keys_that_are_escaped_or_no_text():
    assert tercel.json.decode(r'{"x":0,"\n":0,"\u0061":1,"a":2}', at="$.a") == 1
    for module in (tercel.msgpack, tercel.cbor):
        assert module.decode(module.encode({0: 0, (1, 2): [0], b"a": 0, "a": 1}), at="$.a") == 1


def test_a_path_goes_through_a_cbor_reference():
    # [28([{"id": 7}]), 29(0)]
    message = bytes.fromhex("82 d81c 81 a1 626964 07 d81d 00")
    assert tercel.cbor.decode(message, at="$[0][0].id") == 7
    assert tercel.cbor.decode(message, at="$[1][0]", type=Row) == Row(7)
    with pytest.raises(tercel.ValidationError, match="`x`; it has `id`") as caught:
        tercel.cbor.decode(message, at="$[1][0].x")
    assert caught.value.path == (1, 0)


def test_a_decoder_keeps_its_path(fmt):
    decoder = pickle.loads(pickle.dumps(fmt.Decoder(int, at="$.a.n")))
    assert (decoder.at, fmt.Decoder().at) == ("$.a.n", None)
    assert decoder.decode(fmt.encode(DOCUMENT)) == 5


def test_each_line_has_the_path():
    assert tercel.json.Decoder(at="/a").decode_lines('{"a":1}\n{"b":0,"a":2}\n') == [1, 2]


def test_bad_paths_are_refused(fmt):
    with pytest.raises(ValueError, match="load_iter"):
        fmt.decode(fmt.encode(DOCUMENT), at="$.a[*]")
    with pytest.raises(ValueError, match="position 3"):
        fmt.Decoder(at="$.a[")
    with pytest.raises(TypeError, match="`at` must be a str"):
        fmt.Decoder(at=0)


def test_a_positional_type_is_pointed_to_the_keyword(fmt):
    with pytest.raises(TypeError, match=r"`decode\(data, type=Row\)`"):
        fmt.decode(fmt.encode({"id": 1}), Row)
