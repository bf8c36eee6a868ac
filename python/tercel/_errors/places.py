"""Moves an error's place from within a value to within its message, its stream or its file."""

from __future__ import annotations

from . import DecodeError, TruncatedError, ValidationError, with_others
from .lazy import stored
from .wording import FIELD, INDEX, full_path, message_path, place_note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .lazy import Facts

# The longest `object` of a UnicodeError that is kept whole.
_KEPT_TEXT = 4096


def narrow(error: Any, reach: int) -> None:
    """Cuts a UnicodeError's `object` down to what is at fault, and `reach` more on either side."""
    error._stream_message = str(error)
    first, end = max(error.start - reach, 0), min(error.end, error.start + _KEPT_TEXT)
    error.object = error.object[first : end + reach]
    error.start, error.end = error.start - first, end - first
    error.args = (error.encoding, error.object, error.start, error.end, error.reason)


def locate_in_input(error: Any, _: Facts) -> None:
    """Makes a UnicodeError let go of a long text."""
    if len(error.object) > _KEPT_TEXT:
        narrow(error, _KEPT_TEXT // 2)


def _move(error: DecodeError, **place: int | None) -> None:
    """Sets attributes, and leaves the note that gives the place true, and last."""
    attributes = stored(error)
    if error._facts is not None and "__notes__" not in attributes and not error._others:
        attributes.update(place)
        return
    old_note = place_note(error)
    # Notes that are still to be made must be made with the old place, to be found.
    notes = [note for note in getattr(error, "__notes__", []) if note != old_note]
    attributes.update(place)
    error.__notes__ = [*notes, note] if (note := place_note(error)) else notes


def with_raw(error: DecodeError, raw: bytes) -> DecodeError:
    error.raw = raw.rstrip(b" \t\r\n") if error.lineno else raw
    return error


def _moved_message(error: DecodeError) -> str:
    """The message, with the offset that it names, if any, replaced by the error's own."""
    if isinstance(error, UnicodeDecodeError) and error.start < len(error.object):
        # The codec saw a single string, and in JSON that is followed by its quote.
        goes_on = error._hint and error.reason == "unexpected end of data"
        reason = "invalid continuation byte" if goes_on else error.reason
        problem = f"{error.encoding!r} codec can't decode byte {error.object[error.start]:#04x}"
        return f"{problem} in position {error.pos}: {reason}"
    problem, names_byte, _ = str(error).rpartition(" (byte ")
    return f"{problem} (byte {error.pos})" if names_byte else str(error)


def locate_in_stream(
    error: DecodeError,
    start: tuple[int, int, int],
    record: int | None,
    raw: bytes | None,
    at_end: bool,
) -> DecodeError:
    """Moves an error's place from within a value to within its stream.

    `start` counts the bytes, the lines, and the characters of its line that precede the value.
    """
    if isinstance(error, TruncatedError) and not at_end:
        cut, error = error, DecodeError("The record ends inside a value")
        vars(error).update(vars(cut))
    offset, lines, columns = start
    for each in with_others(error):
        line, column = each.lineno, each.colno
        if line and column:
            line, column = line + lines, column + (columns if line == 1 else 0)
        _move(each, record=record, pos=offset + (each.pos or 0), lineno=line, colno=column)
        if raw is not None:
            with_raw(each, raw)
    if not isinstance(error, ValidationError):
        error._stream_message = ". ".join(filter(None, [_moved_message(error), error._hint]))
    return error


def place_under(error: ValidationError, labels: tuple[str | int, ...]) -> None:
    """Makes the paths of a value's errors start at its message, as those of `decode` do."""
    outer = [(FIELD if isinstance(it, str) else INDEX, it) for it in labels[::-1]]
    for each in with_others(error) if outer else ():
        inner = each._facts.steps if each._facts else []
        problem = str(each).removesuffix(message_path(inner))
        each.args = (problem + message_path(inner + outer),)
        each.path = (*labels, *each.path)
        each._spelled_path = full_path(inner + outer)


def locate_in_file(error: DecodeError, filename: str, read_from_start: bool) -> DecodeError:
    """Puts the file and the offset in the message. Only a reader from the start can count lines."""
    for each in with_others(error):
        if each.filename is not None:
            continue
        each.filename = filename
        where = filename if each.pos is None else f"{filename}, byte {each.pos}"
        each._stream_message = f"{where}: {each}"
        if not read_from_start:
            _move(each, record=None, lineno=None, colno=None)
    return error
