"""Follows the path `at` through a parsed document."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from .._errors import ValidationError
from .._errors.places import place_under
from .._io.paths import SHOWN_KEYS, Path, Step, describe_missing_step
from .ambiguity import Ambiguous

Labels = tuple[Any, ...]

_KIND_NAMES = {type(None): "null", list: "array", tuple: "array", set: "array", dict: "object"}


class Match(NamedTuple):
    """`labels` are the keys and indexes that lead to `value`; the last wildcard matched `key`."""

    labels: Labels
    key: Any
    value: Any


def _usual(scalar: Any) -> Any:
    if type(scalar) is not Ambiguous:
        return scalar
    return scalar.other if isinstance(scalar.usual, Exception) else scalar.usual


def _entries(value: Any) -> Iterator[tuple[Any, Any]]:
    if type(value) is dict:
        return ((_usual(key), item) for key, item in value.items())
    return enumerate(value if type(value) in (list, tuple) else ())


def _take(value: Any, step: Step) -> list[tuple[Any, Any]]:
    """The one entry that a name or an index finds, if any. The name `on` finds YAML 1.1's `on`."""
    name, index = step if isinstance(step, tuple) else (step, step)
    if type(value) is dict and isinstance(name, str):
        if name in value:
            return [(name, value[name])]
        return [(name, value[key]) for key in value if type(key) is Ambiguous and key.other == name]
    is_there = type(value) in (list, tuple) and isinstance(index, int) and index < len(value)
    return [(index, value[index])] if is_there else []


def _refusal(value: Any, step: Step | None, labels: Labels) -> ValidationError:
    """For a step that cannot be taken. None stands for the array that a stream's path ends in."""
    name, index = step if isinstance(step, tuple) else (step, step)
    cls = type(_usual(value))
    found: str | int | list[object] = _KIND_NAMES.get(cls, cls.__name__)
    if cls is dict and isinstance(name, str):
        found = list(map(_usual, islice(value, SHOWN_KEYS + 1)))
    elif cls in (list, tuple) and isinstance(index, int):
        found = len(value)
    error = ValidationError(describe_missing_step(step, found))
    if not isinstance(found, str):
        error.code = "missing"
    place_under(error, labels)
    return error


def _only_match(document: Any, path: Path) -> Match:
    """For a path without a wildcard."""
    labels: Labels = ()
    for step in path:
        if not (taken := _take(document, step)):
            raise _refusal(document, step, labels)
        label, document = taken[0]
        labels += (label,)
    return Match(labels, None, document)


def make_at(make: Callable[[Any], Any], document: Any, path: Path) -> Any:
    """What `make` returns for the one value at the path. Errors' paths start at the document."""
    match = _only_match(document, path)
    try:
        return make(match.value)
    except ValidationError as error:
        place_under(error, match.labels)
        raise


def _beneath(match: Match, path: Path) -> Iterator[Match]:
    if not path:
        yield match
        return
    is_wild = path[0] is ...
    for label, item in _entries(match.value) if is_wild else _take(match.value, path[0]):
        inner = Match((*match.labels, label), label if is_wild else match.key, item)
        yield from _beneath(inner, path[1:])


def matches(document: Any, path: Path) -> Iterator[Match]:
    """What `load_iter` yields. A path without a wildcard names an array, whose items match."""
    fixed = path.index(...) if ... in path else len(path)
    start, rest = _only_match(document, path[:fixed]), path[fixed:]
    if type(start.value) not in ((list, tuple, dict) if rest else (list, tuple)):
        raise _refusal(start.value, ... if rest else None, start.labels)
    return _beneath(start, rest or (...,))
