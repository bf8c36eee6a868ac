"""One message to or from a file."""

from __future__ import annotations

from ._cmsgpack import packb, unpackb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Unpack

    from _typeshed import SupportsRead, SupportsWrite

    from ._cmsgpack import _PackOptions, _UnpackOptions


def pack(o: Any, stream: SupportsWrite[bytes], **kwargs: Unpack[_PackOptions]) -> None:
    """Encode an object, and write it to a file. `dump` is another name for this.

    Args:
        o: The object to encode.
        stream: A file that is open for writing bytes.
        **kwargs: The options of `Packer`, such as `default`.

    Raises:
        TypeError: An object is of an unsupported class.
        OverflowError: An integer needs more than 64 bits.
        ValueError: The object is nested too deeply.
    """
    stream.write(packb(o, **kwargs))


def unpack(stream: SupportsRead[bytes], **kwargs: Unpack[_UnpackOptions]) -> Any:
    """Decode the rest of a file as one message. `load` is another name for this.

    Args:
        stream: A file that is open for reading bytes.
        **kwargs: The options of `unpackb`, such as `use_list`.

    Returns:
        The value.

    Raises:
        ValueError: The input is not one whole message. `unpackb` lists the subclasses.
    """
    return unpackb(stream.read(), **kwargs)
