"""msgpack's errors."""

__all__ = [
    "BufferFull",
    "ExtraData",
    "FormatError",
    "OutOfData",
    "PackException",
    "PackOverflowError",
    "PackValueError",
    "StackError",
    "UnpackException",
    "UnpackValueError",
]


class UnpackException(Exception):
    """The base of some errors of decoding. Others are builtin ones, such as ValueError."""


class BufferFull(UnpackException):
    """More than `max_buffer_size` bytes would be waiting in an Unpacker."""


class OutOfData(UnpackException):
    """An Unpacker needs more input."""


class FormatError(ValueError, UnpackException):
    """The input is not MessagePack."""


class StackError(ValueError, UnpackException):
    """The input is nested too deeply."""


class ExtraData(ValueError):
    """Bytes follow the message. Both arguments are also attributes.

    Args:
        unpacked: The value of the message.
        extra: The bytes after it.
    """

    def __init__(self, unpacked: object, extra: bytes) -> None:
        super().__init__(unpacked, extra)
        self.unpacked, self.extra = self.args

    def __str__(self) -> str:
        return "unpack(b) received extra data."


# msgpack has these names for builtin errors.
UnpackValueError = ValueError
PackException = Exception
PackValueError = ValueError
PackOverflowError = OverflowError
