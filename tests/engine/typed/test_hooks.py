"""dec_hook, type_hooks and __post_init__."""

import collections
import datetime as dt
import gc
import pathlib

import pytest

import tercel
from support.typed_cases import Wrapped
from tercel import Struct


class Custom:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return isinstance(other, Custom) and self.value == other.value

    def __hash__(self):
        return hash(self.value)


def build(cls, value):
    return cls(value)


def raising(error):
    def hook(*arguments):
        raise error

    return hook


def test_dec_hook(route):
    assert route([{"a": [1]}, None], list[Custom | None], dec_hook=build) == [
        Custom({"a": [1]}),
        None,
    ]
    assert route.refusal(1, Custom) == "Expected `Custom`, got `int`"
    assert (
        route.refusal(1, Custom, dec_hook=lambda cls, value: "") == "Expected `Custom`, got `str`"
    )


def test_the_hook_builds_keys_too(route):
    assert route({"k": 1}, dict[Custom, int], dec_hook=build) == {Custom("k"): 1}


@pytest.mark.parametrize("kind", [TypeError, ValueError])
def test_a_hook_may_refuse_a_value(route, kind):
    cause = kind("no")
    error = route.error([1], list[Custom], dec_hook=raising(cause))
    assert (route.message(error), error.__cause__) == ("no - at `$[0]`", cause)


@pytest.mark.parametrize("kind", [KeyError, NotImplementedError, tercel.ValidationError])
def test_other_exceptions_pass_untouched(route, kind):
    error = kind("mine")
    with pytest.raises(kind) as caught:
        route([1], list[Custom], dec_hook=raising(error))
    assert caught.value is error
    assert error.args == ("mine",) and not hasattr(error, "__notes__")


def test_the_hook_is_asked_before_tercels_own_handling(route):
    path, dates = pathlib.PurePosixPath, collections.deque[dt.date]
    assert route("a", path, dec_hook=lambda cls, value: cls("hooked", value)) == path("hooked/a")
    declining = raising(NotImplementedError())
    assert route(["2024-01-02"], dates, dec_hook=declining) == collections.deque(
        [dt.date(2024, 1, 2)]
    )
    assert route.refusal([1], dates, dec_hook=declining) == "Expected `date`, got `int` - at `$[0]`"


def test_type_hooks(route):
    hooks = {dt.date: dt.date.fromordinal, Custom: Custom, int: lambda value: value + 1}
    annotation = tuple[dt.date | None, dt.date | None, Custom, int | str, int | str]
    result = route(
        [1, None, [2], 3, "x"], annotation, type_hooks=hooks, dec_hook=raising(KeyError())
    )
    assert result == (dt.date(1, 1, 1), None, Custom([2]), 4, "x")
    assert route.path(route.error([0], list[dt.date], type_hooks=hooks)) == (0,)


def test_changing_type_hooks_changes_the_plan():
    hooks = {int: str}
    assert tercel.convert(1, int, type_hooks=hooks) == "1"
    hooks[int] = float
    assert repr(tercel.convert(1, int, type_hooks=hooks)) == "1.0"
    assert repr(tercel.convert(1, int)) == "1"


def test_the_collector_runs_during_hooks(route):
    seen = []

    class Watched(Struct):
        made: bool = tercel.field(default_factory=gc.isenabled)

    class Checked(Struct):
        def __post_init__(self):
            seen.append(gc.isenabled())

    padding = ["x" * 2000]
    assert route([padding, {}], tuple[list[str], Watched])[1].made
    route([padding, {}], tuple[list[str], Checked])
    assert seen == [True] and gc.isenabled()


def test_a_hook_may_decode_with_the_same_decoder(fmt):
    def hook(cls, value):
        return Custom(decoder.decode(fmt.encode({"v": value - 1}))["v"] if value else 0)

    decoder = fmt.Decoder(dict[str, Custom], dec_hook=hook)
    assert decoder.decode(fmt.encode({"v": 2})) == {"v": Custom(Custom(Custom(0)))}


@pytest.mark.parametrize(
    "annotation", [list[Custom], tuple[Custom, Custom], dict[str, Custom], Wrapped]
)
def test_a_hook_may_empty_what_is_being_converted(annotation):
    is_map = annotation in (dict[str, Custom], Wrapped)
    source = {"value": [1], "other": [2]} if is_map else [[1], [2]]

    def hook(value):
        source.clear()
        return value[0]

    try:
        result = tercel.convert(
            source,
            annotation,
            type_hooks={Custom: hook, str: lambda v: v if type(v) is str else hook(v)},
        )
    except tercel.ValidationError as error:
        result = str(error)
    assert result in ([1], {"value": 1}, Wrapped(1), "Expected `array` of length 2, got 1")
