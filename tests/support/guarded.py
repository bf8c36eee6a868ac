"""Memory between two pages that kill the process when they are touched."""

import ctypes
import mmap

from support.system import forbid_access


class GuardedMemory:
    def __init__(self, size=16 * mmap.PAGESIZE):
        self._map = mmap.mmap(-1, size + 2 * mmap.PAGESIZE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(self._map))
        for offset in 0, mmap.PAGESIZE + size:
            forbid_access(address + offset, mmap.PAGESIZE)
        self._usable = memoryview(self._map)[mmap.PAGESIZE : -mmap.PAGESIZE]

    def at_start(self, data):
        """A view of a copy of `data`, before which nothing can be read."""
        return self._place(data, 0)

    def at_end(self, data):
        """A view of a copy of `data`, after which nothing can be read."""
        return self._place(data, len(self._usable) - len(data))

    def _place(self, data, offset):
        view = self._usable[offset : offset + len(data)]
        view[:] = data
        return view
