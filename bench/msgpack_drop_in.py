"""Races tercel.compat.msgpack against msgpack, through the same calls."""

import io
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from documents import Documents, Library, constant, parse, race_libraries
from race import Runner, Table, race, wanted

# As a socket gives them.
PIECE = 16 << 10


def from_file(module: Any, stream: bytes) -> Any:
    return module.Unpacker(io.BytesIO(stream))


def by_feeding(module: Any, stream: bytes) -> Iterator[Any]:
    unpacker = module.Unpacker()
    for start in range(0, len(stream), PIECE):
        unpacker.feed(stream[start : start + PIECE])
        yield from unpacker


def drain(read: Callable[[Any, bytes], Any], module: Any, stream: bytes) -> None:
    deque(read(module, stream), 0)


def race_unpackers(modules: dict[str, Any], documents: Documents, seconds: float) -> None:
    for title, read in ("Unpacker on a file", from_file), ("Unpacker, fed 16 KiB", by_feeding):
        table = Table(title)
        for case, messages in documents.items():
            values = parse(messages)
            stream = b"".join(map(modules["msgpack"].packb, values))
            if list(read(modules["tercel"], stream)) != values:
                raise SystemExit(f"tercel gives a wrong result for {case}")
            runners = {
                name: Runner(partial(drain, read, module), constant([stream]))
                for name, module in modules.items()
            }
            table.add(case, race(runners, seconds))
        table.summarize()


def race_options(modules: dict[str, Any], seconds: float) -> None:
    record = {"id": 123456, "name": "Ada Lovelace", "tags": ["a", "bc"], "score": 0.5, "blob": b"x"}
    cases: Sequence[tuple[str, dict[str, Any]]] = [
        ("packb", {}),
        ("packb", {"strict_types": True}),
        ("packb", {"use_single_float": True}),
        ("packb", {"use_bin_type": False}),
        ("unpackb", {}),
        ("unpackb", {"raw": True}),
        ("unpackb", {"use_list": False}),
        ("unpackb", {"object_hook": len}),
        ("unpackb", {"object_pairs_hook": len}),
    ]
    for count in 1, 200:
        table = Table(f"With options, {count} in a message")
        value = [record] * count
        for function, options in cases:
            inputs = [value if function == "packb" else modules["msgpack"].packb(value)]
            inputs *= 2000 // count
            runners = {
                name: Runner(partial(getattr(module, function), **options), constant(inputs))
                for name, module in modules.items()
            }
            table.add(next(iter(options), function), race(runners, seconds), len(inputs))


def race_msgpack_drop_in(documents: Documents, seconds: float) -> None:
    import msgpack

    from tercel.compat import msgpack as ours

    modules = {"tercel": ours, "msgpack": msgpack}
    libraries = {
        name: Library(module.packb, module.unpackb, msgpack.unpackb, msgpack.packb)
        for name, module in modules.items()
    }
    race_libraries(ours.__name__, libraries, ["tercel"], documents, seconds)
    if wanted(task="decode"):
        race_unpackers(modules, documents, seconds)
    if wanted("options"):
        race_options(modules, seconds)
