"""The paths that `at` takes, and the wording for a message that lacks one of their steps.

C follows the steps that `parse_path` gives, in whole messages and in streams alike:

| Step | Written | Follows |
|---|---|---|
| `"name"` | `.name`, `["name"]`, `/name` | The first entry of an object with that text as its key |
| `3` | `[3]` | That item of an array |
| `("3", 3)` | `/3` | Either of these, since a JSON Pointer does not say which it means |
| `...` | `[*]` | Each item of an array, and each value of an object |
"""

import re
from functools import lru_cache
from types import EllipsisType

from .._core import formats
from .._errors import DecodeError

Step = str | int | tuple[str, int] | EllipsisType
Path = tuple[Step, ...]

# C gathers one key more than this, which tells that there are others.
SHOWN_KEYS = 8
_SHOWN_CHARACTERS = 60

# Eighteen digits fit in 63 bits.
_STEP = re.compile(
    r"\.(?P<name>[^.\[\]\s]+)"
    r'|\[(?:(?P<index>[0-9]{1,18})|(?P<text>"(?:[^"\\]|\\.)*")|(?P<each>\*))\]'
)
_POINTER_INDEX = re.compile(r"0|[1-9][0-9]{0,17}")
_BAD_POINTER_ESCAPE = re.compile(r"~(?![01])")


class _OnlyArray(str):
    __slots__ = ()


# For code that has guessed that a stream is one array. Unlike a plain "$", which applies to each
# message, it refuses a second one, so that lines of arrays are not flattened in silence.
ONLY_ARRAY: str = _OnlyArray("$")


def _malformed(at: str, position: int, rule: str) -> ValueError:
    start = max(position - _SHOWN_CHARACTERS, 0)
    shown = "".join(c if c.isprintable() else "?" for c in at[start : position + _SHOWN_CHARACTERS])
    return ValueError(
        f"`at` must be {rule}, but goes wrong at position {position}:\n"
        f"    {shown}\n    {' ' * (position - start)}^"
    )


def _pointer_steps(at: str) -> Path:
    if escape := _BAD_POINTER_ESCAPE.search(at):
        raise _malformed(at, escape.start(), "a JSON Pointer that writes ~ as ~0 and / as ~1")
    names = [token.replace("~1", "/").replace("~0", "~") for token in at.split("/")[1:]]
    return tuple((name, int(name)) if _POINTER_INDEX.fullmatch(name) else name for name in names)


def _dollar_steps(at: str) -> Path:
    steps: list[Step] = []
    end = 1 if at.startswith("$") else 0
    while end and (match := _STEP.match(at, end)):
        if match["text"]:
            try:
                steps.append(formats["json"].decode(match["text"]))
            except DecodeError:
                break
        else:
            steps.append(... if match["each"] else match["name"] or int(match["index"]))
        end = match.end()
    if not end or end < len(at):
        rule = '`$` and then steps like .name, ["name"], [0] or [*], or a JSON Pointer like /name/0'
        raise _malformed(at, end, rule)
    return tuple(steps)


@lru_cache(maxsize=128)
def _steps(at: str) -> Path:
    if surrogate := re.search("[\ud800-\udfff]", at):
        raise _malformed(at, surrogate.start(), "text without lone surrogates")
    return _pointer_steps(at) if at.startswith("/") else _dollar_steps(at)


def parse_path(at: object) -> Path | None:
    """The steps of a path, or None for None. Each name is an exact str that UTF-8 can spell."""
    if at is None:
        return None
    if not isinstance(at, str):
        raise TypeError(f"`at` must be a str or None, got {type(at).__name__}")
    return _steps(at)


def parse_single_path(at: object) -> Path | None:
    """The same, for a call that returns one value."""
    path = parse_path(at)
    if path and ... in path:
        raise ValueError(
            f"`at` must name one value here, but {at!r} has a wildcard; "
            "`load_iter` yields each of its matches"
        )
    return path


def _quoted(key: object) -> str:
    text = key if isinstance(key, str) and key.isprintable() else repr(key)
    return f"`{text}`" if len(text) <= _SHOWN_CHARACTERS else f"`{text[:_SHOWN_CHARACTERS]}...`"


def describe_missing_step(step: Step | None, found: str | int | list[object]) -> str:
    """The message of the ValidationError for a step that cannot be taken.

    `step` is None for the array that a stream's path without a wildcard must end in. `found` is
    what is there instead: the name of another kind of value, such as "int", or the length of an
    array that is too short, or the first keys of an object that lacks the name.
    """
    name, index = step if isinstance(step, tuple) else (step, step)
    if isinstance(found, list):
        keys = ", ".join(map(_quoted, found[:SHOWN_KEYS])) + ", ..." * (len(found) > SHOWN_KEYS)
        has = f"it has {keys}" if found else "it is empty"
        return f"Object missing required field {_quoted(name)}; {has}"
    if isinstance(found, int):
        assert isinstance(index, int)
        return f"Expected `array` of length >= {index + 1} for the step `[{index}]`, got {found}"
    if step is None:
        advice = "add `[*]` for its values" if found == "object" else "`load` reads one value"
        return f"Expected `array`, got `{found}`; {advice}"
    if isinstance(step, str):
        return f"Expected `object` for the step {_quoted(step)}, got `{found}`"
    if isinstance(step, int):
        return f"Expected `array` for the step `[{step}]`, got `{found}`"
    return (
        f"Expected `array | object` for the step `{'[*]' if step is ... else name}`, got `{found}`"
    )
