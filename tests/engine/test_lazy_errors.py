"""An error's attributes and notes are made when they are read, which must not be observable."""

import copy
import gc
import io
import pickle
import random
import sys
import traceback
import weakref
from typing import Literal

import pytest

import tercel
from support.child import run_python
from tercel._errors import wording

MESSAGE = b'{"password": "hunter2",\n "sizes": {"left": ["XL"]}}'
NOTES = ["allowed values: 'S', 'M'", "at `$.sizes.left[0]`, byte 44, line 2, column 21"]
TEXT = "Invalid enum value 'XL' - at `$.sizes[...][0]`"
EXCERPT = ' "sizes": {"left": ["XL"]}}\n' + " " * 20 + "^"


class Form(tercel.Struct):
    password: str
    sizes: dict[str, list[Literal["S", "M"]]]


def error_of(data=MESSAGE, type=Form, decode=tercel.json.decode, **options):
    with pytest.raises(tercel.DecodeError) as caught:
        decode(data, type=type, **options)
    return caught.value.with_traceback(None)


def revived(error):
    return pickle.loads(pickle.dumps(error))


@pytest.mark.parametrize("twin_of", [lambda error: error, copy.copy, copy.deepcopy, revived])
def test_what_an_error_shows(twin_of):
    error = twin_of(error_of())
    assert (str(error), error.args, repr(error)) == (TEXT, (TEXT,), f"ValidationError({TEXT!r})")
    assert (error.pos, error.lineno, error.colno) == (44, 2, 21)
    assert (error.path, error.excerpt, error.__notes__) == (("sizes", "left", 0), EXCERPT, NOTES)
    assert error.context is error.context


def test_vars_has_the_attributes():
    attributes = vars(error_of())
    assert (attributes["pos"], attributes["__notes__"]) == (44, NOTES)
    assert "_facts" not in attributes


def test_notes_can_be_added_replaced_and_deleted():
    added, replaced, deleted = error_of(), error_of(), error_of()
    added.add_note("mine")
    replaced.__notes__ = ["mine"]
    del deleted.__notes__
    assert (added.__notes__, replaced.__notes__) == ([*NOTES, "mine"], ["mine"])
    assert not hasattr(deleted, "__notes__") and deleted.pos == 44
    with pytest.raises(AttributeError):
        del deleted.__notes__


def test_attributes_that_are_set_stay():
    error = error_of()
    error.path, error.code, error.excerpt, error.args, error.mine = (1,), "own", None, ("x",), 2
    for each in error, revived(error):
        assert (each.path, each.code, each.excerpt, str(each)) == ((1,), "own", None, "x")
        assert (each.mine, each.pos) == (2, 44)


class Refusal(tercel.ValidationError, OSError):
    pass


@pytest.mark.parametrize("cls", [tercel.ValidationError, Refusal])
def test_an_error_made_by_hand(cls):
    error = cls("no")
    assert (error.pos, error.path, error.excerpt, error.code) == (None, (), None, "value_error")
    assert not hasattr(error, "__notes__") and error.errors == [error]
    error.context["a"] = 1
    error.add_note("mine")
    assert (revived(error).context, revived(error).__notes__) == ({"a": 1}, ["mine"])
    assert (cls("no").context, cls.pos, cls.path) == ({}, None, ())


def test_tracebacks_have_the_notes_and_no_input():
    printed = "".join(traceback.format_exception(error_of()))
    assert printed == "\n".join([f"tercel.ValidationError: {TEXT}", *NOTES, ""])
    code = "import sys, tercel; tercel.json.decode(sys.argv[1], type=dict[str, str])"
    uncaught = run_python("-c", code, '{"password": "hunter2", "age": 1}').stderr
    assert uncaught.endswith("at `$.age`, byte 31, line 1, column 32\n")
    assert "hunter2" not in uncaught


def test_the_input_may_change_afterwards():
    data = bytearray(MESSAGE)
    error = error_of(data)
    data[:] = b"\n"
    assert (error.excerpt, error.__notes__) == (EXCERPT, NOTES)


@pytest.mark.parametrize(
    "data",
    [b"[%s?]" % (b"1," * 50_000), b'"%s\xe9"' % (b"a" * 100_000), '"%s\ud800"' % ("a" * 100_000)],
    ids=["malformed", "not UTF-8", "surrogate"],
)
def test_a_large_input_is_not_kept(data):
    before = sys.getrefcount(data)
    error = error_of(data, type=object)
    gc.collect()  # pytest's own record of the exception holds the frame
    assert sys.getrefcount(data) == before
    assert len(pickle.dumps(error)) < 10_000
    assert error.pos == 100_001
    if isinstance(error, UnicodeError):
        assert error.object[error.start : error.end] == data[100_001:100_002]


def test_a_cycle_through_a_key_is_collected():
    class Key:
        pass

    key = Key()
    key.error = error_of({key: "x"}, dict[object, int], tercel.convert)
    watch = weakref.ref(key)
    del key
    gc.collect()
    assert watch() is None


class Row(tercel.Struct):
    text: str
    rows: "list[Row]"
    number: int


def test_every_error_has_its_line_and_column():
    rng = random.Random(1)

    def gap():
        return "".join(rng.choices(" \n", [9, 1], k=rng.randrange(20)))

    def row(depth):
        text = "".join(rng.choices("aé€😀", k=rng.randrange(12)))
        rows = ",".join([gap() + row(depth - 1) for _ in range(3 * (depth > 0))])
        number = rng.choice(["", f',"number":{gap()}null'])
        return f'{{"text":"{text}",{gap()}"rows":[{rows}]{number}}}'

    data = row(3).encode()
    errors = error_of(data, Row, all_errors=True).errors
    assert len(errors) > 25 and [e.pos for e in errors] != sorted(e.pos for e in errors)
    for error in errors:
        lines = data[: error.pos].decode().split("\n")
        assert (error.lineno, error.colno) == (len(lines), len(lines[-1]) + 1)


@pytest.mark.parametrize("text", ["x" * 500_000, "é\1" * 250_000], ids=["ASCII", "other"])
def test_long_values_are_cut_short(fmt, text):
    class Closed(tercel.Struct, forbid_unknown_fields=True, tag="closed"):
        size: Literal["S"] = "S"

    for value in {"size": text}, {"type": text}, {text: 1}:
        error = error_of(fmt.encode(value), Closed, fmt.decode)
        assert text[0] in str(error) and "..." in str(error)
        assert len("".join(traceback.format_exception(error))) < 600


def refuse(*arguments, **options):
    def hook(*_):
        raise tercel.Invalid(*arguments, **options)

    return error_of(b'{"a": [1]}', dict[str, list[complex]], dec_hook=hook)


def test_a_long_message_of_a_hook_is_cut_short():
    assert str(refuse("x" * 5000)) == "x" * 1000 + "... - at `$[...][0]`"


def test_invalid_gives_its_code_and_its_path():
    error = refuse("no", code="odd", path=["b", 2, (3,)])
    assert (error.code, error.context, error.path) == ("odd", {}, ("a", 0, "b", 2, (3,)))
    assert str(error) == "no - at `$[...][0].b[2][...]`"
    assert (refuse("no").code, refuse("no", path="bc").path) == ("value_error", ("a", 0, "bc"))
    cause = revived(error.__cause__)
    assert (type(cause), cause.code, cause.path) == (tercel.Invalid, "odd", ("b", 2, (3,)))


def test_the_path_in_a_message_agrees_with_its_twin():
    errors = [refuse("no", path=path) for path in (["é" * 300, -1, None], ["\ud800", 2**70] * 9)]
    errors += [error_of(b'[{"a": {"x": 1}}]', list[dict[str, dict[int, int]]]), error_of()]
    for error in errors:
        assert " - at" + str(error).rpartition(" - at")[2] == wording.message_path(
            error._facts.steps
        )


def test_a_file_that_is_not_utf8_names_the_offset_in_it():
    with pytest.raises(UnicodeDecodeError) as caught:
        list(tercel.json.load_iter(io.BytesIO('1\n{"a":"café"}'.encode("latin-1"))))
    assert "byte 0xe9 in position 11: invalid continuation byte" in str(caught.value)
    assert "not UTF-8" in str(caught.value)
