"""The exception classes. Stored pickles name them here.

Raising an error costs little: the C core only records its facts, and `lazy` makes attributes and
notes of them when they are read. The other modules are imported on first use.

The package builds lists where generators would do: CPython 3.12 corrupts its heap if memory runs
out while it makes a generator expression's function.
"""

from __future__ import annotations

from .lazy import Lazy, stored, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .lazy import Facts


class TercelError(Exception):
    """The base of tercel's errors. `MsgspecError` is another name for it."""


class EncodeError(TercelError):
    """The format has no way to write a value, or the object holds itself.

    An object of an unsupported class raises `TypeError` instead.
    """


class DecodeError(TercelError, ValueError):
    """The input is not a well-formed message. It is also the base of `ValidationError`.

    An attribute that does not apply is `None`.

    Attributes:
        pos: Where the fault is, as an offset in bytes.
        lineno: In text, its line, from 1.
        colno: In text, its character in that line, from 1.
        excerpt: In JSON, the text around it, above a line with a `^`. No traceback shows this.
        record: In a stream, the number of the bad record, from 1.
        raw: In a stream, the bytes of the bad record.
        filename: With `tercel.dask`, the file that has the bad record.

    Examples:
        >>> try:
        ...     tercel.json.decode(b"[1, x]")
        ... except tercel.DecodeError as error:
        ...     print(error.excerpt)
        [1, x]
            ^
    """

    pos: int | None = Lazy.of(lambda _, facts: facts.position if facts.position >= 0 else None)
    lineno: int | None = Lazy.of(lambda _, facts: facts.line or None)
    colno: int | None = Lazy.of(lambda _, facts: facts.column or None)
    excerpt: str | None = Lazy.of(lambda _, facts: words().excerpt(facts))
    record: int | None = None
    raw: bytes | None = None
    filename: str | None = None

    _facts: Facts | None = None
    _others: tuple[ValidationError, ...] = ()
    # The parts of the note that gives the place, for a stream to write it again.
    _spelled_path: str = Lazy.of(lambda _, facts: words().spelled_path(facts), str)
    _hint: str = Lazy.of(lambda error, facts: words().hint(error, facts), str)
    # What `str` gives in place of `args`, once the error has a place in a larger input.
    _stream_message: str | None = None

    def __str__(self) -> str:
        return self._stream_message or super().__str__()

    def __reduce__(self) -> str | tuple[Any, ...]:
        self._settle()
        return super().__reduce__()

    def _settle(self) -> dict[str, Any]:
        """Makes every attribute that is still to be made, and returns them all."""
        attributes = stored(self)
        if self._facts is not None:
            for name in (*Lazy.names, "__notes__"):
                getattr(self, name, None)
            attributes.pop("_facts", None)
        return attributes

    if not TYPE_CHECKING:

        @property
        def __dict__(self):
            return self._settle()

        @__dict__.setter
        def __dict__(self, attributes):
            vars(BaseException)["__dict__"].__set__(self, attributes)

        @property
        def __notes__(self):
            attributes = stored(self)
            facts = None if "__notes__" in attributes else self._facts
            if facts is not None and (notes := words().notes(self, facts)):
                attributes.setdefault("__notes__", notes)
            if "__notes__" not in attributes:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute '__notes__'")
            return attributes["__notes__"]

        @__notes__.setter
        def __notes__(self, notes):
            stored(self)["__notes__"] = notes

        @__notes__.deleter
        def __notes__(self):
            if self._settle().pop("__notes__", self) is self:
                raise AttributeError("__notes__")


class TruncatedError(DecodeError):
    """The input ends before the message does."""


class ValidationError(DecodeError):
    """The message is well-formed, but a value in it does not fit its type.

    Attributes:
        path: The keys and indexes that lead to the value.
        code: A stable name for the kind of fault, such as `"missing"`.
        context: The details of the fault, such as `{"field": "id"}`.

    Examples:
        >>> try:
        ...     tercel.json.decode(b'{"ids": [1, "2"]}', type=dict[str, list[int]])
        ... except tercel.ValidationError as error:
        ...     print(error.path, error.code)
        ('ids', 1) int_type
    """

    path: tuple[Any, ...] = Lazy.of(lambda _, facts: words().path(facts.steps), tuple)
    code: str = Lazy.of(lambda _, facts: facts.code, lambda: "value_error")
    context: dict[str, Any] = Lazy.of(lambda _, facts: facts.context, dict)

    @property
    def errors(self) -> list[ValidationError]:
        """Every error found: this one, and with `all_errors=True` those after it."""
        own: list[ValidationError] = stored(self).get("errors", [self, *self._others])
        return own

    # Subclasses written for msgspec, such as Litestar's, keep their own data under this name.
    @errors.setter
    def errors(self, errors: Any) -> None:
        stored(self)["errors"] = errors


class Invalid(ValueError):
    """What a validator or a hook raises to give its `ValidationError` a code or a longer path.

    A dict that you set as its `context` becomes that of the error.

    Args:
        message: What is wrong.
        code: The `code` of the error.
        path: The keys and indexes that lead from the value to the part of it that is at fault.

    Examples:
        >>> from typing import Annotated
        >>> def even(number):
        ...     if number % 2:
        ...         raise tercel.Invalid("Expected an even number", code="odd")
        ...     return number
        >>> try:
        ...     tercel.convert([2, 3], list[Annotated[int, tercel.After(even)]])
        ... except tercel.ValidationError as error:
        ...     print(error.path, error.code)
        (1,) odd
    """

    code: str = "value_error"
    path: tuple[Any, ...] = ()
    context: dict[str, Any] | None = None

    def __init__(self, message: str, code: str = "value_error", path: Iterable[Any] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.path = (path,) if isinstance(path, str | int) else tuple(path)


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
    """A document is not valid in its encoding."""


class DecodeStringError(DecodeUnicodeError):
    """A string in the message is not UTF-8."""

    _stream_message = "Invalid UTF-8 encoded string"


class DecodeSurrogateError(DecodeError, _NeedsInit, UnicodeEncodeError):
    """The message is a str that has a lone surrogate."""


# The modules of the functions that the rest of tercel takes from this package.
_HOMES = {
    "wording": ("_spell_key", "locate_in_object"),
    "places": ("locate_in_file", "locate_in_stream", "locate_in_input", "with_raw"),
    "secrets": ("redact", "withhold_input"),
}

if TYPE_CHECKING:
    from .places import locate_in_file as locate_in_file
    from .places import locate_in_stream as locate_in_stream
    from .places import with_raw as with_raw
    from .secrets import withhold_input as withhold_input
    from .wording import _spell_key as _spell_key
else:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names:
                return getattr(__import__(module, globals(), level=1), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
