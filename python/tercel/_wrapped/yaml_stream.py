"""Splits a stream of YAML into its documents, so that each is parsed, or refused, on its own.

No parser is needed for that: YAML forbids a line that starts with `---` or `...` inside a value.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from .._errors import DecodeError, ValidationError, with_others, wording
from .._io.inlet import plain_chunks
from .._io.reading import KEYS_NEED_A_PATH, checked_size
from .common import Compression, Source, too_large
from .selection import Match, matches

if TYPE_CHECKING:
    from .yaml_loader import Reader

_OnError = Callable[[DecodeError], object] | None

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


def _documents(source: Source, max_size: int, compression: Compression) -> Iterator[_Document]:
    with closing(plain_chunks(source, True, compression=compression)) as chunks:
        yield from _split(chunks, max_size)


def _reporter(on_error: _OnError) -> Callable[[DecodeError], object]:
    def raise_it(error: DecodeError) -> None:
        raise error

    if on_error is not None and not callable(on_error):
        raise TypeError("on_error must be callable")
    return raise_it if on_error is None else on_error


def load_documents(
    decode: Callable[[bytes, int], Any],
    source: Source,
    max_size: int | None,
    on_error: _OnError,
    compression: Compression = "infer",
) -> Iterator[Any]:
    """`decode` is given each document, and the number of lines before it."""
    report, limit = _reporter(on_error), checked_size(max_size)

    def values() -> Iterator[Any]:
        for number, document in enumerate(_documents(source, limit, compression), 1):
            try:
                value = decode(document.text, document.first_line)
            except DecodeError as error:
                report(_located(error, number, document))
            else:
                yield value

    return values()


def load_records(
    reader: "Reader",
    source: Source,
    max_size: int | None,
    on_error: _OnError,
    compression: Compression,
    keys: bool,
) -> Iterator[Any]:
    """Each document or, if the reader has a path, each match in each."""
    if (path := reader.path) is None:
        if keys:
            raise ValueError(KEYS_NEED_A_PATH)
        return load_documents(reader.decode, source, max_size, on_error, compression)
    report, limit = _reporter(on_error), checked_size(max_size)

    def values() -> Iterator[Any]:
        records = 0
        # If the only document lacks a step, the path is at fault, so that error waits for a second.
        doubted = None
        for index, document in enumerate(_documents(source, limit, compression)):
            if doubted:
                report(doubted)
                doubted = None
            try:
                plain, make = reader.parse(document.text, document.first_line)
                found = matches(plain, path)
            except DecodeError as error:
                _located(error, None, document)
                if on_error and isinstance(error, ValidationError) and index == 0:
                    doubted = error
                else:
                    report(error)
                continue
            for match in found:
                records += 1
                try:
                    value = make(match.value)
                except DecodeError as error:
                    report(_located_match(error, records, match, document))
                else:
                    yield (match.key, value) if keys else value
        if doubted:
            raise doubted

    return values()


def _located(error: DecodeError, number: int | None, document: _Document) -> DecodeError:
    for each in with_others(error):
        each.record, each.raw = number, document.text
        if each.pos is not None:
            each.pos += document.offset
    where = f"record {number}, which" if number else "the document that"
    error.add_note(f"in {where} starts at line {document.first_line + 1}")
    return error


def _located_match(
    error: DecodeError, number: int, match: Match, document: _Document
) -> DecodeError:
    """It has no `raw`, since the parser does not say where a value's text lies."""
    error.record = number
    place = wording.full_path([(wording.VALUE, label) for label in reversed(match.labels)])
    error.add_note(
        f"in record {number}, at {place} of the document at line {document.first_line + 1}"
    )
    return error
