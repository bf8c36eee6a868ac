"""The one loop for targets that take less than they are given."""

import errno
import io
from typing import Any


class WholeWrites:
    """Gives a target all of each piece, though its `write` may take less."""

    def __init__(self, target: Any) -> None:
        if not hasattr(target, "write") and not hasattr(target, "sendall"):
            raise TypeError(f"A target is a path or has `write`, got {type(target).__name__}")
        self._write = getattr(target, "write", None) or target.sendall
        self._may_block = isinstance(target, io.RawIOBase)

    def write(self, data: Any) -> None:
        while data:
            taken = self._write(data)
            if taken is None and self._may_block:
                raise BlockingIOError(errno.EAGAIN, "The target does not block, and is full")
            if type(taken) is not int or taken >= len(data):
                return
            if taken <= 0:
                raise OSError(errno.EIO, "The target takes no more bytes")
            data = memoryview(data)[taken:]
