"""Keeps the values of `field(secret=True)` out of errors.

Only what is known to come from the type is kept, so a new message or key is hidden until it is
listed here.
"""

from __future__ import annotations

from . import DecodeError, EncodeError, ValidationError, with_others
from .places import narrow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .lazy import Facts

_ABOUT_THE_TYPE = ("Expected ", "Object missing required field ")
_WITHOUT_THE_VALUE = {
    "Invalid enum value ": "Invalid enum value '***'",
    "Object contains unknown field ": "Object contains unknown field `***`",
    "Duplicate key": "Duplicate key '***'",
}
_ANY_OTHER = "Invalid value '***'"
_FROM_THE_INPUT = (
    "__notes__", "_others", "_spelled_path", "_stream_message", "context", "path", "raw",
)  # fmt: skip
_CONTEXT_OF_THE_TYPE = {
    "gt", "ge", "lt", "le", "multiple_of", "min_length", "max_length", "pattern", "expected",
    "expected_tags", "discriminator", "field_type", "class_name", "class",
}  # fmt: skip


def _safe_message(message: str, facts: Facts) -> str:
    """For a message that the C core has worded."""
    for start, replacement in _WITHOUT_THE_VALUE.items():
        if message.startswith(start):
            return replacement
    if message.startswith(_ABOUT_THE_TYPE):
        # What was got is kept if it is the name of a type, and not if it is a length.
        expected, found, got = message.rpartition(", got ")
        return expected if found and not got.startswith("`") else message
    title, is_malformed, _ = message.partition(" is malformed: ")
    return message if facts.has_fixed_message or (is_malformed and "'" not in title) else _ANY_OTHER


def _empty_unicode_error(error: Any) -> None:
    error.object, error.start, error.end = error.object[:0], 0, 0
    error.args = (error.encoding, error.object, 0, 0, error.reason)
    error._stream_message = f"{error.encoding!r} codec can't handle '***'"


def _redact_encoding(error: Exception) -> None:
    """What is no EncodeError here is a TypeError that names a class."""
    error.__cause__ = error.__context__ = None
    if isinstance(error, UnicodeEncodeError):
        error.object, error.start, error.end = "***", 0, 3
        error.args = (error.encoding, "***", 0, 3, error.reason)
    elif isinstance(error, EncodeError):
        error.args = ("The value '***' cannot be encoded",)


def redact(error: Exception, facts: Facts | None) -> None:
    """Takes the value out of an error that is on its way out of a secret field.

    `facts` is None for an error that the user's code has raised, which may say anything.
    """
    if not isinstance(error, DecodeError):
        _redact_encoding(error)
        return
    is_ours = facts is not None and error.__cause__ is None
    message = _safe_message(str(error), facts) if facts and is_ours else _ANY_OTHER
    error.__cause__ = error.__context__ = None
    if facts is None:
        attributes = vars(error)
        for name in _FROM_THE_INPUT:
            attributes.pop(name, None)
    if isinstance(error, UnicodeDecodeError | UnicodeEncodeError):
        _empty_unicode_error(error)
    else:
        error.args = (message,)
    if facts is not None and isinstance(error, ValidationError):
        shown = _CONTEXT_OF_THE_TYPE | ({"field"} if facts.code == "missing" else set())
        context = facts.context if is_ours else {}
        error.context = {key: context[key] for key in context if key in shown}
    error.excerpt = None


def withhold_input(error: DecodeError) -> DecodeError:
    """Makes an error quote none of the input around it, where a secret may stand."""
    for each in with_others(error):
        each.excerpt = None
    if isinstance(error, UnicodeDecodeError | UnicodeEncodeError):
        narrow(error, 0)
    return error
