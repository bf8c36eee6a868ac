"""What happens to a source's chunks before they are parsed: they become plain bytes, or UTF-8."""

import codecs
import io
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from json import detect_encoding
from typing import Any

from .._errors import DecodeError, DecodeUnicodeError, TruncatedError
from .compression import (
    CHUNK_SIZE,
    SIGNATURES,
    Decompressor,
    check_compression,
    compression_shown_by,
    compressor_of,
    slices_of,
)
from .files import read_chunks

# No JSON starts like any of these.
_NOT_TEXT = {**SIGNATURES, b"PK\3\4": "zip"}


def encoding_of(head: bytes) -> tuple[str, int]:
    """The encoding of a text that starts with `head`, and the size of its byte-order mark."""
    name: str = detect_encoding(head)
    mark = len("".encode(name))
    if name in ("utf-16", "utf-32"):
        name += "-le" if head[0] == 0xFF else "-be"
    return name.removesuffix("-sig"), mark


def _is_undecided(head: bytes) -> bool:
    """Whether a text's first bytes could mean several things. No short message waits for more."""
    if any(start.startswith(head) and start != head for start in _NOT_TEXT):
        return True
    return len(head) < 2 or (len(head) < 4 and (head[0] >= 0xEF or 0 in head[:2]))


def _still_compressed(compression: str) -> DecodeError:
    advice = f'give `compression="{compression}"`' if compression != "zip" else "unpack it first"
    error = DecodeError(f"The input is compressed with {compression}; {advice}")
    error.pos = 0
    return error


class Inlet:
    """Decompresses, refuses what should have been decompressed, and turns text into UTF-8."""

    def __init__(
        self,
        is_text: bool,
        errors: str,
        on_mark: Callable[[int], object],
        compression: str | None = "infer",
    ) -> None:
        """`on_mark` is told the size of a UTF-8 byte-order mark, which is left out."""
        self._is_text, self._errors, self._on_mark = is_text, errors, on_mark
        named = compressor_of(None, compression)
        self._decompressor = Decompressor(named) if named else None
        # The first bytes, until they have been looked at. `compression=None` vouches for binary.
        self._head: bytes | None = b"" if is_text or compression else None
        self._decoder: codecs.IncrementalDecoder | None = None

    def pass_head(self) -> None:
        """Says that the chunks come from the middle of a plain stream."""
        self._head = None

    def pieces(self, chunk: Any, final: bool = False, size: int = CHUNK_SIZE) -> Iterator[Any]:
        """Each is valid until the next. What is sound comes before the error for what is not."""
        if isinstance(chunk, str) and self._is_text and not self._decompressor:
            chunk = chunk.encode("utf-8", "surrogatepass")
        for piece in (
            self._decompressor.feed(chunk) if self._decompressor else slices_of(chunk, size)
        ):
            if self._head is None and not self._decoder:
                yield piece
            else:
                yield from self._converted(bytes(piece), False)
        if final:
            if self._decompressor:
                self._decompressor.finish()
            yield from self._converted(b"", True)

    def is_plain(self, chunk: object) -> bool:
        """Whether `pieces` would give just this chunk."""
        return (
            type(chunk) is bytes
            and len(chunk) <= CHUNK_SIZE
            and self._head is None
            and not (self._decoder or self._decompressor)
        )

    def _after_head(self, data: bytes, final: bool) -> bytes:
        head = (self._head or b"") + data
        if not self._is_text:
            if found := compression_shown_by(head):
                raise _still_compressed(found)
            self._head = None if head else head
            return head
        if not final and _is_undecided(head):
            self._head = head
            return b""
        for start, name in _NOT_TEXT.items():
            if head.startswith(start):
                raise _still_compressed(name)
        self._head = None
        encoding, mark = encoding_of(head)
        if encoding == "utf-8":
            self._on_mark(mark)
        else:
            self._decoder = codecs.getincrementaldecoder(encoding)(self._errors)
        return head[mark:]

    def _converted(self, data: bytes, final: bool) -> Iterator[bytes]:
        if self._head is not None:
            data = self._after_head(data, final)
        if self._decoder is None:
            yield data
            return
        try:
            yield self._decoder.decode(data, final).encode()
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(error.encoding).encode()
            if final:
                raise TruncatedError("Input data was truncated") from None
            raise DecodeUnicodeError(*error.args) from None


def after_reading(compression: str | None) -> str | None:
    """What is left of the option for an inlet, once `read_chunks` has decompressed."""
    check_compression(compression)
    return compression and "infer"


def source_chunks(
    source: Any, is_text: bool, compression: str | None, size: int = CHUNK_SIZE
) -> closing[Generator[Any, None, None]]:
    """A context that gives the decompressed chunks, for an inlet."""
    if isinstance(source, io.TextIOBase) and not is_text:
        raise TypeError("This format is binary, so the file must be opened with 'rb'")
    return closing(read_chunks(source, None, compression, size))


def plain_chunks(
    source: Any,
    is_text: bool,
    *,
    compression: str | None = "infer",
    errors: str = "strict",
    on_mark: Callable[[int], object] = lambda _: None,
    size: int = CHUNK_SIZE,
) -> Generator[bytes, None, None]:
    """A source's bytes as a parser takes them: decompressed, and text as UTF-8 without a mark."""
    inlet = Inlet(is_text, errors, on_mark, after_reading(compression))
    with source_chunks(source, is_text, compression, size) as chunks:
        for chunk in chunks:
            yield from filter(None, map(bytes, inlet.pieces(chunk, False, size)))
    yield from filter(None, map(bytes, inlet.pieces(b"", True)))
