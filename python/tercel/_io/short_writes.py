"""The one loop for targets that take less than they are given."""

import errno
import io
import os
import sys
from typing import Any

if sys.platform == "win32":
    from .windows import is_closed_pipe


class WholeWrites:
    """Gives a target all of each piece, though its `write` may take less."""

    def __init__(self, target: Any) -> None:
        if not hasattr(target, "write") and not hasattr(target, "sendall"):
            raise TypeError(f"A target is a path or has `write`, got {type(target).__name__}")
        self._write = getattr(target, "write", None) or target.sendall
        self._target = target
        self._may_block = isinstance(target, io.RawIOBase)

    def write(self, data: Any) -> None:
        while data:
            try:
                taken = self._write(data)
            except OSError as error:
                self._raise_if_pipe_closed(error)
                raise
            if taken is None and self._may_block:
                raise BlockingIOError(errno.EAGAIN, "The target does not block, and is full")
            if type(taken) is not int or taken >= len(data):
                return
            if taken <= 0:
                raise OSError(errno.EIO, "The target takes no more bytes")
            data = memoryview(data)[taken:]

    def flush_target(self) -> None:
        try:
            self._target.flush()
        except OSError as error:
            self._raise_if_pipe_closed(error)
            raise

    def _raise_if_pipe_closed(self, error: OSError) -> None:
        """So that it is a BrokenPipeError on Windows too."""
        if sys.platform == "win32" and is_closed_pipe(self._target, error):
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
