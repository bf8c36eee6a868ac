"""Splits a stream of YAML into its documents, so that each is parsed, or refused, on its own.

No parser is needed for that: YAML forbids a line that starts with `---` or `...` inside a value.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any, NamedTuple

from .._errors import DecodeError, with_others
from .._io.inlet import plain_chunks
from .._io.reading import checked_size
from .common import Compression, Source, too_large

# Files that were joined may each start with a byte-order mark.
_MARKER = re.compile(rb"(?<![^\r\n])(?:\xef\xbb\xbf)?(---|\.\.\.)(?=[ \t\r\n])")
_LONGEST_MARKER = 7
# A line that is not blank, a comment or a directive.
_CONTENT = re.compile(rb"(?<![^\r\n])(?:\xef\xbb\xbf)?+(?!%)[ \t]*+[^#\r\n]")


class _Document(NamedTuple):
    text: bytes
    offset: int
    first_line: int


def _start_of_directives(text: bytes) -> int:
    """Those at the end of a text belong to the document whose `---` follows it."""
    start = position = len(text)
    for line in reversed(text.splitlines(keepends=True)) if b"%" in text else ():
        if _CONTENT.match(line):
            break
        position -= len(line)
        if line.startswith(b"%"):
            start = position
    return start


def _split(chunks: Iterable[bytes], max_size: int) -> Iterator[_Document]:
    """Of UTF-8. Each comes with the comments before it, as soon as the next marker does."""
    pending = bytearray()
    searched = offset = lines = 0

    def take(size: int) -> Iterator[_Document]:
        nonlocal offset, lines
        if size > max_size:
            error = too_large(max_size)
            error.pos, error.lineno, error.colno = offset, lines + 1, 1
            raise error
        text = bytes(pending[:size])
        del pending[:size]
        if _CONTENT.search(text.removesuffix(b"...")):
            yield _Document(text, offset, lines)
        offset += size
        lines += text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")

    # The line break shows a marker at the very end, and is removed again.
    for chunk in chain(chunks, [None]):
        pending += b"\n" if chunk is None else chunk
        while marker := _MARKER.search(pending, searched):
            searched = size = marker.end()
            if marker[1] == b"---":
                before = bytes(pending[: marker.start()])
                size = _start_of_directives(before) if _CONTENT.search(before) else 0
            yield from take(size)
            searched -= size
        searched = max(searched, len(pending) - _LONGEST_MARKER)
        if len(pending) > max_size + _LONGEST_MARKER:
            yield from take(len(pending))
    yield from take(len(pending) - 1)


def load_documents(
    decode: Callable[[bytes, int], Any],
    source: Source,
    max_size: int | None,
    on_error: Callable[[DecodeError], object] | None,
    compression: Compression = "infer",
) -> Iterator[Any]:
    """`decode` is given each document, and the number of lines before it."""
    if on_error is not None and not callable(on_error):
        raise TypeError("on_error must be callable")
    limit = checked_size(max_size)

    def values() -> Iterator[Any]:
        with closing(plain_chunks(source, True, compression=compression)) as chunks:
            for number, document in enumerate(_split(chunks, limit), 1):
                try:
                    value = decode(document.text, document.first_line)
                except DecodeError as error:
                    _locate(error, number, document)
                    if on_error is None:
                        raise
                    on_error(error)
                else:
                    yield value

    return values()


def _locate(error: DecodeError, number: int, document: _Document) -> None:
    for each in with_others(error):
        each.record, each.raw = number, document.text
        if each.pos is not None:
            each.pos += document.offset
    error.add_note(f"in record {number}, which starts at line {document.first_line + 1}")
