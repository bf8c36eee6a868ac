"""Reads TOML with `tomllib`, within limits."""

import re
import sys
import tomllib
from collections.abc import Callable
from typing import Any

from .._core import convert
from .._errors import DecodeError, DecodeRecursionError
from .._io.paths import parse_single_path
from .ambiguity import Ambiguous, Chooser
from .common import (
    MAX_DEPTH,
    TOML_TYPES,
    DecHook,
    checked_int,
    line_and_column,
    parsing,
    utf8_text,
)
from .secrets import discreet
from .selection import make_at

_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
# No quote has to be closed, so that nothing is scanned twice. `tomllib` refuses such a text.
_PART = r"""[\w+-]++|"(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?"""
_TOKEN = (
    r"#[^\n]*+"
    r'|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    rf"|(?P<parts>(?:{_PART})(?:[ \t]*+\.[ \t]*+(?:{_PART}))*+)(?P<is_key>[ \t]*+=)?"
)
_INTEGER = r"[-+]?[0-9_]+|0[xob][0-9a-fA-F_]+"


def _refusal(cls: type[DecodeError], problem: str, before: str) -> DecodeError:
    line, column = line_and_column(before)
    error = cls(f"{problem} (at line {line}, column {column})")
    error.lineno, error.colno = line, column
    return error


def _check_limits(text: str) -> None:
    """`tomllib` takes quadratic time and memory for a key's parts, and any integer in base 16."""
    # Both take a long line, since Python allows no fewer than 640 digits.
    least = 2 * MAX_DEPTH
    if max(map(len, text.split("\n"))) < least:
        return
    for token in re.finditer(_TOKEN, text):
        if len(word := token["parts"] or "") < least:
            continue
        if len(re.findall(_PART, word)) > MAX_DEPTH:
            problem = f"A key has more than {MAX_DEPTH} parts"
            raise _refusal(DecodeRecursionError, problem, text[: token.start()])
        if not token["is_key"] and re.fullmatch(_INTEGER, word):
            try:
                checked_int(int(word, 0 if word[1] in "xob" else 10))
            except ValueError:
                problem = f"Invalid integer, or one of over {sys.get_int_max_str_digits()} digits"
                raise _refusal(DecodeError, problem, text[: token.start()]) from None


def _with_digits(text: str) -> object:
    number = float(text)
    return Ambiguous(number, number, text.replace("_", "")) if text[-1].isdigit() else number


def _parse(text: str, type: Any, keeps_digits: bool) -> Any:
    _check_limits(text)
    try:
        with parsing():
            return tomllib.loads(text, parse_float=_with_digits if keeps_digits else float)
    except DecodeError:
        raise
    except ValueError as cause:
        message = str(cause)
    # Raised out here, so as not to have as its context an exception that holds the text.
    place = _PLACE.search(message)
    end = place.start() if place else len(message)
    error = DecodeError(discreet(message[:end], type) + message[end:])
    error.lineno, error.colno = (
        map(int, place.groups()) if place and place[1] else line_and_column(text)
    )
    raise error


def decode(
    data: bytes | str,
    type: Any = Any,
    *,
    strict: bool = True,
    dec_hook: DecHook = None,
    at: str | None = None,
    all_errors: bool = False,
    float_hook: Callable[[str], object] | None = None,
) -> Any:
    """The last two options are for the command line."""
    path = parse_single_path(at)
    keeps_digits = type is not Any or float_hook is not None

    def make(plain: Any) -> Any:
        if keeps_digits:
            plain = Chooser(type, strict, float_hook).settle(plain)
        if type is Any:
            return plain
        return convert(
            plain,
            type,
            builtin_types=TOML_TYPES,
            str_keys=True,
            strict=strict,
            dec_hook=dec_hook,
            all_errors=all_errors,
        )

    text = data if isinstance(data, str) else utf8_text(data)
    return make_at(make, _parse(text, type, keeps_digits), path or ())
