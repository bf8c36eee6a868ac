"""Workloads that read only part of a message. See workloads.py."""

from typing import Annotated

import tercel
from tercel import Before, DecodeError, Struct, TruncatedError, ValidationError, field


class Note(Struct, tag=True):
    text: str
    tags: list[str] = field(default_factory=list)
    rest: dict[str, list[int]] = field(extra=True)


class Pair(Struct, tag=True):
    pair: tuple[int, str, str]
    count: Annotated[int, Before(len)] = 0


class Last(Struct):
    last: int


def paths(fmt):
    message = fmt.encode({"a": "é" * 40, "b": {"rows": [[1000], {"id": "ab"}]}, "last": 1000})
    yield lambda: fmt.decode(message, type=Last)
    yield lambda: fmt.decode(message, at="$.b.rows[1]", duplicate_keys="error")
    yield lambda: fmt.Decoder(list[int], at="/b/rows/0").decode(message)
    yield ValidationError, lambda: fmt.decode(message, at="$.b.other")
    yield ValidationError, lambda: fmt.decode(message, at="$.b.rows[2]")
    yield ValidationError, lambda: fmt.decode(message, at="$.a.b")
    yield ValidationError, lambda: fmt.decode(message, type=int, at="$.b.rows", all_errors=True)
    yield TruncatedError, lambda: fmt.decode(message[:-2], at="$.a")
    yield TypeError, lambda: fmt.decode(message, Last)
    if fmt.name == "cbor":
        shared = bytes.fromhex("82 d81c 81 a1 626964 1903e8 d81d 00")
        keys = [2**70 + i * (2**61 - 1) for i in range(257)]
        crowded = b"\xbf" + b"".join(fmt.encode(key) + b"\0" for key in keys) + b"\xff"
        yield lambda: fmt.decode(shared, type=int, at="$[1][0].id")
        yield ValidationError, lambda: fmt.decode(shared, at="$[1][0].other")
        yield DecodeError, lambda: fmt.decode(crowded)
    if fmt.name == "json":
        yield from unfinished_json(fmt.decode)


def unfinished_json(decode):
    relaxed = {"comments": True, "trailing_commas": True}
    yield lambda: decode(b'["ab", /* one */ 1000,]', **relaxed)
    yield lambda: decode(b'["ab" /* one */]', type=tercel.Raw, **relaxed).copy()
    yield TruncatedError, lambda: decode(b'["ab", /* one', **relaxed)
    yield DecodeError, lambda: decode(b'["ab"] // \xff', **relaxed)

    for text in b'["ab", {"cd": [1000, "e\\n', b'{"ab": 1000, "cd": 1.', b'{"ab": [], "c':
        yield lambda text=text: decode(text, partial=True)
    notes = tercel.json.Decoder(list[Note | Pair], partial=True, all_errors=True).decode
    for text in [
        b'[{"type": "Note", "tags": ["ab", "cd',
        b'[{"text": "ab", "type": "Note", "more": [1000, 2',
        b'[{"type": "Pair", "pair": [1000, "ab',
        b'[{"type": "Pair", "count": [1000, ',
        b'[{"text": "ab", "type": "No',
    ]:
        yield lambda text=text: notes(text)
    yield ValidationError, lambda: notes(b'[{"type": "Note", "text": 1000, "tags": {')
    yield DecodeError, lambda: notes(b'[{"type": "Note", "\xff')
    yield TruncatedError, lambda: decode(b'{"ab": "c', at="$.b", partial=True)
    yield lambda: tercel.json.Decoder(partial=True).decode_lines(b'["ab"]\ntr')
