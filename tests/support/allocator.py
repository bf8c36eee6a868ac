"""Finding leaks and making allocations fail, through allocator.c."""

import array
import gc
import sys
import types
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location

import tercel

# The cache of attribute lookups keeps names alive.
_clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


def _within_reach(call):
    """The objects that a call was given, and their classes."""
    found, waiting = {}, [call, None, True, False, tercel.UNSET, tercel.NODEFAULT, MemoryError]
    while waiting:
        item = waiting.pop()
        if id(item) in found:
            continue
        found[id(item)] = item
        waiting.append(type(item))
        if isinstance(item, types.FunctionType):
            names = [name for name in item.__code__.co_names if name in item.__globals__]
            waiting += [
                item.__closure__,
                item.__code__.co_consts,
                *map(item.__globals__.get, names),
            ]
        elif isinstance(item, tercel.StructMeta):
            waiting += [item.__struct_fields__, item.__struct_defaults__]
        elif not isinstance(item, type | types.ModuleType):
            waiting += gc.get_referents(item)
    return list(found.values())


class Allocator:
    """It changes the process for good, so it belongs in a child."""

    def __init__(self, library):
        self._native = module_from_spec(spec_from_file_location("_allocator", library))
        self._native.install(tercel.build_info)
        self.starve = self._native.starve
        self._watched, self._counts_all = [], False

    def watch(self, call, uses_numpy=False):
        """Chooses whose references to count. A debug build of CPython counts everyone's, except
        those that an ordinary build of numpy takes and drops."""
        self._counts_all = hasattr(sys, "gettotalrefcount") and not uses_numpy
        self._watched = _within_reach(call)
        gc.collect()
        gc.freeze()  # so that collecting is quick

    def _read(self, readings, at):
        """Stores them in an array, where they hold neither a block nor a reference."""
        _clear_caches()
        # A plan that was used much outlasts one collection.
        gc.collect()
        gc.collect()
        readings[at] = self._native.blocks()
        if self._counts_all:
            readings[at + 1] = sys.gettotalrefcount()
        else:
            # Without the GIL, some counts start near the largest integer.
            readings[at + 1] = sum(map(sys.getrefcount, self._watched)) % 2**60

    def growth(self, action):
        """By how much the action changes the number of blocks, and that of references."""
        readings = array.array("q", bytes(32))
        self._read(readings, 0)
        action()
        self._read(readings, 2)
        return readings[2] - readings[0], readings[3] - readings[1]

    def leaks(self, action):
        """What the action leaks, or None. A leak grows with each run, whereas caches fill up and
        stop, and measuring moves the count of None a little. Losing references counts too."""
        for runs in 1, 20, 20, 20:
            blocks, references = self.growth(partial(repeat, action, runs))
            if max(blocks, abs(references)) <= runs // 2:
                return None
        return f"{blocks} blocks and {references} references in {runs} runs"


def repeat(call, count):
    for _ in range(count):
        call()
