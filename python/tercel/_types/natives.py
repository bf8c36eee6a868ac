"""A format's own class, made from the standard one that untyped decoding gives in its place."""

from collections.abc import Iterable
from contextlib import suppress
from types import GenericAlias, ModuleType

from .. import bson, msgpack
from .._errors import EncodeError, ValidationError

# By the title of a format's reader: the format, and its classes that have a standard form. Decoding
# as another class could lead back here.
_FORMATS: dict[str, tuple[ModuleType, set[type]]] = {
    "BSON data": (bson, {bson.Binary, bson.DateTimeMS}),
    "MessagePack data": (msgpack, {msgpack.Ext}),
}


def as_native(title: str, value: object, classes: Iterable[type]) -> object:
    """What a message that held the value would give as one of the classes, or else None."""
    if title in _FORMATS:
        format, own = _FORMATS[title]
        for cls in own.intersection(classes):
            with suppress(EncodeError, ValidationError):
                message = format.encode({"": value})
                return format.decode(message, type=GenericAlias(dict, (str, cls)))[""]
    return None
