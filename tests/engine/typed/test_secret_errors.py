"""No error shows the value of a secret field, whichever field is at fault."""

import io
import pickle
import traceback
from typing import Annotated, Literal

import pytest

import tercel
from tercel import After, Meta, Struct, Untagged, field

SECRET = "hunter2"


class Closed(Struct, forbid_unknown_fields=True):
    known: int


class Tagged(Struct, tag=True):
    pass


class Other(Struct, tag=True):
    pass


def quote(value):
    raise ValueError(f"bad {value}")


def quote_with_a_path(value):
    raise tercel.Invalid(f"Expected another than {value}", "weak", [value])


def quote_in_our_class(value):
    raise tercel.ValidationError(f"Expected another than {value}")


def decode_again(value):
    tercel.json.decode(f'{{"{value}": "{value}"}}', type=dict[str, Literal["a"]])


def login(annotation):
    return tercel.defstruct("Login", [("key", annotation, field(secret=True)), ("age", int, 0)])


def all_shown(error):
    """`raw` is left out: it is there to give a bad record back as it was."""
    shown = []
    for each in getattr(error, "errors", [error]):
        twin = pickle.loads(pickle.dumps(each))
        attributes = {name: value for name, value in vars(twin).items() if name != "raw"}
        shown += [*traceback.format_exception(each.with_traceback(None)), repr(each)]
        shown += [repr(attributes), repr((each.excerpt, each.__cause__, each.__context__))]
    return "\n".join(shown)


@pytest.mark.parametrize("all_errors", [False, True])
@pytest.mark.parametrize(
    ("annotation", "value", "code"),
    [
        (Literal["a"], SECRET, "literal_error"),
        (Annotated[str, Meta(min_length=9)], SECRET, "string_too_short"),
        (dict[str, int], {SECRET: SECRET}, "int_type"),
        (Closed, {"known": 1, SECRET: 1}, "extra_forbidden"),
        (Tagged | Other, {"type": SECRET}, "union_tag_invalid"),
        (Annotated[dict[str, int] | Closed, Untagged], {SECRET: SECRET}, "union_no_match"),
        (Annotated[str, After(quote)], SECRET, "value_error"),
        (Annotated[str, After(quote_with_a_path)], SECRET, "weak"),
        (Annotated[str, After(quote_in_our_class)], SECRET, "value_error"),
        (Annotated[str, After(decode_again)], SECRET, "literal_error"),
    ],
)
def test_a_secret_at_fault(fmt, annotation, value, code, all_errors):
    message = {"key": value, "age": "x"}
    for read, source in (fmt.decode, fmt.encode(message)), (tercel.convert, message):
        with pytest.raises(tercel.ValidationError) as caught:
            read(source, type=login(annotation), all_errors=all_errors)
        assert caught.value.code == code
        assert SECRET not in all_shown(caught.value)


def test_a_secret_that_cannot_be_encoded(fmt):
    for value in f"{SECRET}\ud800", {SECRET: 1j}:
        with pytest.raises((tercel.EncodeError, TypeError)) as caught:
            fmt.encode(login(object)(value))
        error = caught.value.with_traceback(None)
        assert error.__notes__ == ["at `$.key`"]
        assert SECRET not in repr((error, traceback.format_exception(error)))


def test_what_the_type_says_is_kept():
    with pytest.raises(tercel.ValidationError) as caught:
        tercel.json.decode('{"key": ["a"]}', type=login(list[Annotated[str, Meta(min_length=9)]]))
    assert str(caught.value) == "Expected `str` of length >= 9 - at `$.key[0]`"
    assert (caught.value.path, caught.value.context) == (("key", 0), {"min_length": 9})


@pytest.mark.parametrize(
    "data",
    [
        b'{"key": "hunter2", "age": "x"}',
        b'{"key": "hunter2", "age": ?}',
        b'{"key": "hunter2"]',
        b'{"key": "hunter2',
        b'{"key": "hunter2\xe9"}',
        b'{"key": {"hunter2": 1, "hunter2": 2}}',
        '{"key": "hunter2", "age": "\ud800"}',
    ],
)
def test_text_beside_the_fault(data):
    options = {"type": login(str | dict[str, int]), "duplicate_keys": "error"}
    readers = [lambda: tercel.json.decode(data, **options)]
    if isinstance(data, bytes):
        readers.append(lambda: list(tercel.json.load_iter(io.BytesIO(data), **options)))
        readers.append(lambda: list(tercel.json.load_iter([b"[", data], at="$", **options)))
    for read in readers:
        with pytest.raises(tercel.DecodeError) as caught:
            read()
        assert caught.value.pos is not None
        assert SECRET not in all_shown(caught.value)
