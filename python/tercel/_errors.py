"""The exception classes, and the wording that tells where an error is.

This builds lists where generators would do: CPython 3.12 corrupts its heap if memory runs out while
it makes a generator expression's function.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Steps = list[tuple[int, Any]]

# The kinds of step in a path, as in src/io/fault.h.
INDEX, VALUE, FIELD, KEY = range(4)

_SHOWN_STEPS = 24
_SHOWN_KEY = 60
_SHOWN_CHOICES = 50


class TercelError(Exception):
    """The base of tercel's errors."""


class EncodeError(TercelError):
    """An object could not be encoded."""


class DecodeError(TercelError, ValueError):
    """The input is not a well-formed message.

    `pos` is the offset in bytes. For JSON, `lineno` and `colno` count lines and characters from 1.
    In a stream, `record` counts records from 1, and `raw` is the bad one's bytes.
    `tercel.dask` sets `filename`.
    """

    pos: int | None = None
    lineno: int | None = None
    colno: int | None = None
    record: int | None = None
    raw: bytes | None = None
    filename: str | None = None
    excerpt: str | None = None

    # The parts of the note that gives the place, for a stream to write it again.
    _place = ("", "", "")
    _stream_message: str | None = None

    def __str__(self) -> str:
        return self._stream_message or super().__str__()


class TruncatedError(DecodeError):
    """The input ends before the message does."""


class ValidationError(DecodeError):
    """The message is well-formed, but a value in it is not acceptable.

    `path` holds the keys and indexes that lead to the value.
    """

    path: tuple[Any, ...] = ()
    code = "value_error"
    _others: tuple[ValidationError, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name != "context":
            raise AttributeError(name)
        return vars(self).setdefault("context", {})

    @property
    def errors(self) -> list[ValidationError]:
        """Every error found: this one, and with `all_errors=True` those after it."""
        own: list[ValidationError] = vars(self).get("errors", [self, *self._others])
        return own

    # Subclasses written for msgspec, such as Litestar's, keep their own data under this name.
    @errors.setter
    def errors(self, errors: Any) -> None:
        vars(self)["errors"] = errors


class Invalid(ValueError):
    """What a validator or a hook raises to refuse a value with a `code` of its own.

    `path` leads from that value to the part of it that is at fault.
    """

    def __init__(self, message: str, code: str = "value_error", path: tuple[Any, ...] = ()) -> None:
        super().__init__(message)
        self.message, self.code, self.path = message, code, tuple(path)


def take_over(error: Any, steps: Steps) -> None:
    error.code = error.__cause__.code
    for label in reversed(error.__cause__.path):
        steps.append(({int: INDEX, str: FIELD}.get(type(label), VALUE), label))


def explain(error: Any, details: tuple[str, dict[str, Any] | None]) -> None:
    error.code, error.context = details[0], details[1] or {}


def redact(error: Any, steps: Steps | None) -> None:
    if error.__cause__ or not str(error).startswith(("Expected `", "Object missing")):
        error.args, error.context = ("Invalid value '***'",), {}
    error.__cause__ = error.__context__ = None
    vars(error).pop("__notes__", None)
    if steps:
        steps.clear()


def withhold_input(error: DecodeError, _: None) -> None:
    for each in with_others(error):
        each.excerpt = None


def with_others(error: DecodeError) -> list[Any]:
    """What `errors` holds unless a subclass has replaced it."""
    return [error, *getattr(error, "_others", ())]


class _NeedsInit(TercelError):
    """A UnicodeError has its message from `__init__`.

    tblib, which Dask installs, skips that in unpickling unless the class has its own `__reduce__`.
    """

    def __reduce__(self) -> str | tuple[Any, ...]:
        return super().__reduce__()


# Programs catch these by either base.
class EncodeTypeError(EncodeError, TypeError):
    """The format does not allow this kind of object in this place."""


class EncodeValueError(EncodeError, ValueError):
    """The format has no way to write this value."""


class EncodeOverflowError(EncodeError, OverflowError):
    """A number or a length is too large for the format."""


class EncodeRecursionError(EncodeError, RecursionError):
    """The object holds itself, or is nested too deeply."""


class EncodeRuntimeError(EncodeError, RuntimeError):
    """A hook resized a container that was being encoded."""


class EncodeUnicodeError(EncodeError, _NeedsInit, UnicodeEncodeError):
    """A string has a lone surrogate."""


class ValidationTypeError(ValidationError, TypeError):
    """A key or a member of a set is not hashable."""


class DecodeRecursionError(DecodeError, RecursionError):
    """The message is nested too deeply."""


class DecodeUnicodeError(DecodeError, _NeedsInit, UnicodeDecodeError):
    """A string in the message is not UTF-8."""


class DecodeSurrogateError(DecodeError, _NeedsInit, UnicodeEncodeError):
    """The message is a str that has a lone surrogate."""


def _spell_key(key: object) -> str:
    if isinstance(key, str) and len(key) <= _SHOWN_KEY and key.isidentifier():
        return "." + key
    try:
        text = repr(key[: _SHOWN_KEY + 1] if isinstance(key, str | bytes) else key)
    except Exception:
        text = f"<{type(key).__name__}>"
    return f"[{text}]" if len(text) <= _SHOWN_KEY else f"[{text[:_SHOWN_KEY]}...]"


def _full_path(steps: Steps) -> str:
    """The path with its keys, for notes."""
    shown = steps[::-1][:_SHOWN_STEPS]
    text = ""
    for kind, label in shown:
        text += " (in a key)" if kind == KEY else _spell_key(label)
    hidden = len(steps) - len(shown)
    return f"`${text}`" + (f" and {hidden} more levels down" if hidden else "")


def _message_path(steps: Steps) -> str:
    """The end of a ValidationError's message. Frameworks parse it, and it has no keys of dicts."""
    text, prefix = "", ""
    for kind, label in reversed(steps):
        if kind == KEY:
            prefix += f"`key` in `${text}` " if prefix else "`key` in "
            break
        text += f"[{label}]" if kind == INDEX else f".{label}" if kind == FIELD else "[...]"
    return f" - at {prefix}`${text}`" if steps else ""


def _printable(text: bytes) -> str:
    shown = text.decode(errors="replace")
    if shown.isprintable():
        return shown
    return "".join([c if c.isprintable() else "\ufffd" for c in shown])


def _likely_cause(pos: int, rest: bytes) -> str | None:
    """What commonly stands where JSON goes wrong."""
    if pos == 0 and rest.startswith(b"\xef\xbb\xbf"):
        return "The input starts with a byte-order mark."
    if pos <= 1 and (rest.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in rest[:2]):
        return "The input looks like UTF-16 or UTF-32; JSON is read as UTF-8."
    if pos == 0 and rest.startswith(b"\x1f\x8b"):
        return "The input is compressed with gzip."
    if rest.startswith((b"//", b"/*", b"#")):
        return "JSON has no comments."
    if rest.startswith((b"'", "\u201c".encode(), "\u201e".encode())):
        return "JSON strings take plain double quotes."
    if rest.startswith(b"```"):
        return "This is the fence of a Markdown code block."
    if rest.startswith("\xa0".encode()):
        return "A no-break space is not white space in JSON."
    if rest.startswith((b"NaN", b"Infinity")):
        return "NaN and Infinity are not JSON; `allow_nan=True` accepts them."
    return None


def list_choices(error: ValidationError, members: dict[Any, Any]) -> None:
    shown = [repr(value) for _, value in zip(range(_SHOWN_CHOICES), members, strict=False)]
    hidden = len(members) - len(shown)
    error.add_note(
        f"allowed values: {', '.join(shown)}" + (f" and {hidden} more" if hidden else "")
    )


def list_reasons(error: ValidationError, reasons: list[tuple[Exception, Steps | None]]) -> None:
    """Why each member of an untagged union did not fit. Paths start at the union."""
    lines = [f"\n  - {reason}{_message_path(steps or [])}" for reason, steps in reasons]
    error.add_note("its members say, in turn:" + "".join(lines))


def attach_others(error: ValidationError, others: list[ValidationError]) -> None:
    error._others = tuple(others)
    if others:
        error.add_note("other errors:" + "".join([f"\n  - {other}" for other in others]))


def locate_in_object(error: BaseException, steps: Steps) -> None:
    error.add_note(f"at {_full_path(steps)}")


def locate_in_input(
    error: DecodeError, steps: Steps, pos: int, place: tuple[int, int, bytes, bytes] | None
) -> None:
    """`place` is the line, the column, and the text just before and after the position."""
    if isinstance(error, ValidationError):
        error.args = (f"{error}{_message_path(steps)}",)
        error.path = tuple(
            [label for kind, label in steps[::-1] if kind != KEY or label is not None]
        )
    excerpt = cause = ""
    if pos >= 0:
        error.pos = pos
    if place:
        error.lineno, error.colno, before, after = place
        left, right = _printable(before), _printable(after.partition(b"\n")[0].rstrip(b"\r"))
        excerpt = f":\n    {left}{right}\n    {' ' * len(left)}^"
        if isinstance(error, UnicodeDecodeError):
            cause = "The text is not UTF-8; it may be in a legacy encoding."
        elif "trailing characters" in str(error) and after.startswith((b"{", b"[")):
            cause = "Another value follows; `load_iter` and `decode_lines` read JSON Lines."
        elif type(error) is DecodeError:
            cause = _likely_cause(pos, after) or ""
    error._place = (_full_path(steps) if steps else "", excerpt, cause)
    if note := _place_note(error):
        error.add_note(note)


def _place_note(error: DecodeError) -> str:
    path, excerpt, cause = error._place
    parts = [
        path,
        f"record {error.record}" if error.record else "",
        f"byte {error.pos}" if error.pos is not None else "",
        f"line {error.lineno}, column {error.colno}" if error.lineno else "",
    ]
    where = ", ".join(filter(None, parts))
    return f"at {where}{excerpt}\n{cause}".rstrip("\n") if where else ""


def _renew_place_note(error: DecodeError, old_note: str) -> None:
    notes = [note for note in getattr(error, "__notes__", []) if note != old_note]
    error.__notes__ = [*notes, note] if (note := _place_note(error)) else notes


def with_raw(error: DecodeError, raw: bytes) -> DecodeError:
    error.raw = raw.rstrip(b" \t\r\n") if error.lineno else raw
    return error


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
        old_note = _place_note(each)
        each.record = record
        each.pos = offset + (each.pos or 0)
        if each.lineno and each.colno:
            each.colno += columns if each.lineno == 1 else 0
            each.lineno += lines
        if raw is not None:
            with_raw(each, raw)
        _renew_place_note(each, old_note)
    if not isinstance(error, ValidationError):
        message, names_byte, _ = str(error).rpartition(" (byte ")
        message = f"{message} (byte {error.pos})" if names_byte else str(error)
        error._stream_message = ". ".join(filter(None, [message, error._place[2]]))
    return error


def locate_in_file(error: DecodeError, filename: str, read_from_start: bool) -> DecodeError:
    """Puts the file and the offset in the message. Only a reader from the start can count lines."""
    for each in with_others(error):
        if each.filename is not None:
            continue
        each.filename = filename
        where = filename if each.pos is None else f"{filename}, byte {each.pos}"
        each._stream_message = f"{where}: {each}"
        if not read_from_start:
            old_note = _place_note(each)
            each.record = each.lineno = each.colno = None
            _renew_place_note(each, old_note)
    return error


def missing_step(
    path: tuple[str | int, ...], level: int, wrong_kind: bool, pos: int
) -> ValidationError:
    """The error for a stream that lacks step `level` of the path `at`."""
    step = path[level] if level < len(path) else 0
    if wrong_kind:
        problem = f"Expected `{'object' if isinstance(step, str) else 'array'}`"
    elif isinstance(step, str):
        problem = f"Object missing required field `{step}`"
    else:
        problem = f"Expected `array` of length >= {step + 1}"
    error = ValidationError(problem)
    steps = [(FIELD if isinstance(label, str) else INDEX, label) for label in path[:level]]
    locate_in_input(error, steps[::-1], pos, None)
    return error
