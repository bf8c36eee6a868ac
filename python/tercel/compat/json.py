"""The standard library's `json`, with the same text, values and errors.

The C functions decline whatever they cannot do exactly, before any hook has run. The standard
library then does it, so its errors are its own.
"""

from __future__ import annotations

import json as _json
from json import JSONDecodeError

from .._core import stdlib_dumps as _dumps
from .._core import stdlib_loads as _loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from _typeshed import SupportsRead, SupportsWrite

    _Hook = Callable[[Any], Any] | None

__all__ = ["JSONDecodeError", "JSONDecoder", "JSONEncoder", "dump", "dumps", "load", "loads"]

# Whether a space follows the comma, and the colon.
_SEPARATORS = {
    (",", ":"): (False, False),
    (", ", ":"): (True, False),
    (",", ": "): (False, True),
    (", ", ": "): (True, True),
}
_WIDEST_INDENT = 1024

_plain_default = _json.JSONEncoder.default
_plain_encode = _json.JSONEncoder.encode
_plain_iterencode = _json.JSONEncoder.iterencode
_plain_raw_decode = _json.JSONDecoder.raw_decode
_plain_scanner: Any = _json.JSONDecoder().scan_once  # type: ignore[attr-defined]


def _function_of(method: Any) -> Any:
    return getattr(method, "__func__", None)


def _encode(encoder: _json.JSONEncoder, obj: Any) -> str | None:
    """The text that the encoder's settings ask for, or None to leave it to the standard library."""
    comma, colon = encoder.item_separator, encoder.key_separator
    spaces = _SEPARATORS.get((comma, colon)) if type(comma) is type(colon) is str else None
    if spaces is None or _function_of(encoder.iterencode) is not _plain_iterencode:
        return None
    indent: Any = encoder.indent
    if indent is not None:
        if type(indent) is int and indent <= _WIDEST_INDENT:
            indent = " " * indent
        if type(indent) is not str or indent.strip(" \t") or len(indent) > _WIDEST_INDENT:
            return None
        # Versions of Python differ in how they lay out a dict whose keys are all skipped.
        if spaces[0] or encoder.skipkeys:
            return None
        indent = indent.encode()
    default = encoder.default
    return _dumps(
        obj,
        None if _function_of(default) is _plain_default else default,
        indent,
        spaces[0],
        spaces[1],
        bool(encoder.ensure_ascii),
        bool(encoder.allow_nan),
        bool(encoder.check_circular),
        bool(encoder.sort_keys),
        bool(encoder.skipkeys),
    )


class JSONEncoder(_json.JSONEncoder):
    """The standard library's `JSONEncoder`, with a faster `encode`.

    Args:
        skipkeys: Leave out keys that are not a str, a number, a bool or `None`, and do not raise.
        ensure_ascii: Escape every character that is not ASCII.
        check_circular: Raise `ValueError` for a container that holds itself, and not
            `RecursionError`.
        allow_nan: Write `NaN` and `Infinity`, which are not JSON. With `False` they raise
            `ValueError`.
        indent: A number of spaces, or a string, to indent each level by. `None` writes one line.
        separators: What goes between items and after a key, as a pair of strings.
        default: A function that is given each unsupported object, and returns something to encode
            in its place or raises `TypeError`.
        sort_keys: Write dicts in the order of their keys.
    """

    def encode(self, o: Any) -> str:
        """Encode an object as JSON.

        Args:
            o: The object to encode.

        Returns:
            The text.

        Raises:
            TypeError: An object or a key is of an unsupported class.
            ValueError: The object holds itself, or `allow_nan` refuses a float.
        """
        return _encode(self, o) or super().encode(o)


class JSONDecoder(_json.JSONDecoder):
    """The standard library's `JSONDecoder`, with a faster `decode`.

    Args:
        object_hook: A function that is given each decoded dict, and returns what takes its place.
        parse_float: A function that makes each float from its text.
        parse_int: A function that makes each integer from its text.
        parse_constant: A function that makes `NaN`, `Infinity` and `-Infinity` from their text.
        object_pairs_hook: A function that is given each object as a list of pairs, and returns what
            takes its place. It wins over `object_hook`.
        strict: Refuse control characters inside strings.

    Keyword Args:
        array_hook: From Python 3.15, a function that is given each decoded list, and returns what
            takes its place.
    """

    def decode(self, s: str, _w: Any = _json.decoder.WHITESPACE.match) -> Any:  # type: ignore[attr-defined]
        """Decode JSON.

        Args:
            s: The text.

        Returns:
            The value.

        Raises:
            JSONDecodeError: The text is not JSON.
        """
        # It is the scanner that holds the settings in force.
        scanner: Any = self.scan_once  # type: ignore[attr-defined]
        if (
            isinstance(s, str)
            and type(scanner) is type(_plain_scanner)
            and getattr(scanner, "parse_int", None) is int
            and getattr(scanner, "array_hook", None) is None
            and _function_of(self.raw_decode) is _plain_raw_decode
        ):
            parse_float, parse_constant = scanner.parse_float, scanner.parse_constant
            hooks = (
                scanner.object_hook,
                scanner.object_pairs_hook,
                None if parse_float is float else parse_float,
                None if parse_constant == _plain_scanner.parse_constant else parse_constant,
            )
            if hooks == (None, None, None, None):
                if (value := _loads(s)) is not ...:
                    return value
            elif (value := _loads(s, *hooks)) is not ...:
                return value[0]
        return super().decode(s, _w)


def dumps(
    obj: Any,
    *,
    skipkeys: bool = False,
    ensure_ascii: bool = True,
    check_circular: bool = True,
    allow_nan: bool = True,
    cls: type[_json.JSONEncoder] | None = None,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    default: _Hook = None,
    sort_keys: bool = False,
    **kw: Any,
) -> str:
    """Encode an object as JSON, with the text and the errors of `json.dumps`.

    Args:
        obj: The object to encode.
        skipkeys: Leave out keys that are not a str, a number, a bool or `None`, and do not raise.
        ensure_ascii: Escape every character that is not ASCII.
        check_circular: Raise `ValueError` for a container that holds itself, and not
            `RecursionError`.
        allow_nan: Write `NaN` and `Infinity`, which are not JSON. With `False` they raise
            `ValueError`.
        indent: A number of spaces, or a string, to indent each level by. `None` writes one line.
        separators: What goes between items and after a key, as a pair of strings.
        default: A function that is given each unsupported object, and returns something to encode
            in its place or raises `TypeError`.
        sort_keys: Write dicts in the order of their keys.
        cls: A subclass of `JSONEncoder` to use.
        **kw: Further keywords for `cls`.

    Returns:
        The text.

    Raises:
        TypeError: An object or a key is of an unsupported class.
        ValueError: The object holds itself, or `allow_nan` refuses a float.

    Examples:
        >>> from tercel.compat import json
        >>> json.dumps({"id": 7, "tags": None})
        '{"id": 7, "tags": null}'
    """
    if (
        (cls is None and indent is None and separators is None and default is None)
        and ensure_ascii
        and allow_nan
        and check_circular
        and not (skipkeys or sort_keys or kw)
    ):
        return _dumps(obj) or _json.dumps(obj)
    encoder = (JSONEncoder if cls is None else cls)(
        skipkeys=skipkeys,
        ensure_ascii=ensure_ascii,
        check_circular=check_circular,
        allow_nan=allow_nan,
        indent=indent,
        separators=separators,
        default=default,
        sort_keys=sort_keys,
        **kw,
    )
    is_standard = _function_of(encoder.encode) is _plain_encode
    return (is_standard and _encode(encoder, obj)) or encoder.encode(obj)


def dump(
    obj: Any,
    fp: SupportsWrite[str],
    *,
    skipkeys: bool = False,
    ensure_ascii: bool = True,
    check_circular: bool = True,
    allow_nan: bool = True,
    cls: type[_json.JSONEncoder] | None = None,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    default: _Hook = None,
    sort_keys: bool = False,
    **kw: Any,
) -> None:
    """Write an object to a text file as JSON, with the text and the errors of `json.dump`.

    It may hold the whole text in memory, which `tercel.json.dump` does not.

    Args:
        obj: The object to encode.
        fp: A file that is open for writing text.
        skipkeys: Leave out keys that are not a str, a number, a bool or `None`, and do not raise.
        ensure_ascii: Escape every character that is not ASCII.
        check_circular: Raise `ValueError` for a container that holds itself, and not
            `RecursionError`.
        allow_nan: Write `NaN` and `Infinity`, which are not JSON. With `False` they raise
            `ValueError`.
        indent: A number of spaces, or a string, to indent each level by. `None` writes one line.
        separators: What goes between items and after a key, as a pair of strings.
        default: A function that is given each unsupported object, and returns something to encode
            in its place or raises `TypeError`.
        sort_keys: Write dicts in the order of their keys.
        cls: A subclass of `JSONEncoder` to use.
        **kw: Further keywords for `cls`.

    Raises:
        TypeError: An object or a key is of an unsupported class.
        ValueError: The object holds itself, or `allow_nan` refuses a float.
    """
    encoder = (JSONEncoder if cls is None else cls)(
        skipkeys=skipkeys,
        ensure_ascii=ensure_ascii,
        check_circular=check_circular,
        allow_nan=allow_nan,
        indent=indent,
        separators=separators,
        default=default,
        sort_keys=sort_keys,
        **kw,
    )
    text = _encode(encoder, obj) if isinstance(encoder, _json.JSONEncoder) else None
    for chunk in [text] if text else encoder.iterencode(obj):
        fp.write(chunk)


def loads(
    s: str | bytes | bytearray,
    *,
    cls: type[_json.JSONDecoder] | None = None,
    object_hook: _Hook = None,
    parse_float: _Hook = None,
    parse_int: _Hook = None,
    parse_constant: _Hook = None,
    object_pairs_hook: _Hook = None,
    **kw: Any,
) -> Any:
    """Decode JSON, with the values and the errors of `json.loads`.

    Args:
        s: The message, as a `str`, `bytes` or a `bytearray`.
        object_hook: A function that is given each decoded dict, and returns what takes its place.
        parse_float: A function that makes each float from its text.
        parse_int: A function that makes each integer from its text.
        parse_constant: A function that makes `NaN`, `Infinity` and `-Infinity` from their text.
        object_pairs_hook: A function that is given each object as a list of pairs, and returns what
            takes its place. It wins over `object_hook`.
        cls: A subclass of `JSONDecoder` to use.
        **kw: Further keywords for `cls`.

    Returns:
        The value.

    Raises:
        JSONDecodeError: The text is not JSON.

    Examples:
        >>> from decimal import Decimal
        >>> from tercel.compat import json
        >>> json.loads('{"price": 1.10}', parse_float=Decimal)
        {'price': Decimal('1.10')}
    """
    if (
        cls
        is object_hook
        is parse_float
        is parse_int
        is parse_constant
        is object_pairs_hook
        is None
        and not kw
    ):
        value = _loads(s) if isinstance(s, (str, bytes, bytearray)) else ...
        return _json.loads(s) if value is ... else value
    return _json.loads(
        s,
        cls=JSONDecoder if cls is None else cls,
        object_hook=object_hook,
        parse_float=parse_float,
        parse_int=parse_int,
        parse_constant=parse_constant,
        object_pairs_hook=object_pairs_hook,
        **kw,
    )


def load(fp: SupportsRead[str | bytes], **options: Any) -> Any:
    """Read JSON from a file, with the values and the errors of `json.load`.

    Args:
        fp: A file that is open for reading text or bytes. All the rest of it is read.
        **options: Those of `loads`, such as `object_hook`.

    Returns:
        The value.

    Raises:
        JSONDecodeError: The text is not JSON.
    """
    return loads(fp.read(), **options)


def __getattr__(name: str) -> Any:
    """The rest, such as `decoder`, `encoder` and `detect_encoding`, is the standard library's."""
    if name.startswith("__") and name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_json, name)
