"""A format's own class, made from the standard one that untyped decoding gives in its place."""

from collections.abc import Iterable
from contextlib import suppress
from types import GenericAlias

from .._core import formats
from .._errors import EncodeError, ValidationError

# The formats that read one value as either class, by the titles of their readers.
_FORMATS = {"BSON data": "bson", "MessagePack data": "msgpack"}


def as_native(title: str, value: object, classes: Iterable[type]) -> object:
    """What a message that held the value would give as one of the classes, or else None."""
    if title in _FORMATS:
        format = formats[_FORMATS[title]]
        for cls in classes:
            with suppress(EncodeError, ValidationError):
                message = format.encode({"": value})
                return format.decode(message, type=GenericAlias(dict, (str, cls)))[""]
    return None
