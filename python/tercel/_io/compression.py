"""gzip, bz2, xz and zstd, a piece at a time.

A compressed file is a series of *members*, each complete in itself; an append adds more. This uses
the standard library's decompressor objects, because its file readers take a damaged later member
for trailing garbage, and end early without an error.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from .._errors import DecodeError, TruncatedError
from .._extras import needing

CHUNK_SIZE = 1 << 16
EXTENSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd"}
# How a member starts. In bz2 the level comes next, and then the mark of a block or of the end.
SIGNATURES = {
    b"\x1f\x8b\x08": "gzip",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{
        b"BZh%d%s" % (n, mark): "bz2" for n in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90")
    },
}
# zlib's largest window, with 16 added to ask for gzip's header and checksum.
_GZIP_WINDOW_BITS = 16 + 15


def check_compression(compression: object) -> None:
    if compression not in ("infer", None, *EXTENSIONS.values()):
        raise ValueError(
            '`compression` must be "infer", "gzip", "bz2", "xz", "zstd" or None, '
            f"got {compression!r}"
        )


def compressor_of(path: Any, compression: str | None = "infer") -> str | None:
    """The compression that applies. "infer" goes by the extension of `path`, which may be None."""
    check_compression(compression)
    if compression != "infer":
        return compression
    return EXTENSIONS.get(os.path.splitext(os.fsdecode(path or ""))[1].lower())


def _module(compression: str) -> Any:
    if compression != "zstd":
        return import_module({"gzip": "zlib", "xz": "lzma"}.get(compression, compression))
    with needing("zstd", "zstd compression"):
        return import_module(
            "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
        )


def new_compressor(compression: str) -> Any:
    """An object with `compress` and `flush` that makes one member, with a checksum."""
    module = _module(compression)
    if compression == "gzip":
        # Level 9 takes several times as long for a few percent.
        return module.compressobj(6, wbits=_GZIP_WINDOW_BITS)
    if compression == "zstd":
        return module.ZstdCompressor(options={module.CompressionParameter.checksum_flag: 1})
    return module.BZ2Compressor() if compression == "bz2" else module.LZMACompressor()


def _new_decompressor(compression: str) -> Any:
    module = _module(compression)
    if compression == "gzip":
        return module.decompressobj(_GZIP_WINDOW_BITS)
    if compression == "zstd":
        return module.ZstdDecompressor()
    return module.BZ2Decompressor() if compression == "bz2" else module.LZMADecompressor()


def compression_shown_by(head: bytes) -> str | None:
    """The compression whose output starts like this, on evidence that no message would give."""
    found = next((name for start, name in SIGNATURES.items() if head.startswith(start)), None)
    if found == "gzip":
        # These three bytes also start a BSON document of 559,903 bytes.
        member = _new_decompressor(found)
        try:
            member.decompress(head, CHUNK_SIZE)
        except _module(found).error:
            return None
        return found if member.eof or len(head) >= 256 else None
    return found


class Decompressor:
    """Is given the bytes of any number of members, and yields their content in bounded pieces."""

    def __init__(self, compression: str, name: str | None = None) -> None:
        self._compression, self._name = compression, name or "the input"
        self._member: Any = None
        self._members_done = 0
        self._padding = 0  # the zeros since the last member

    def _refusal(self, reason: object) -> DecodeError:
        where = f" after {self._members_done} whole member(s)" if self._members_done else ""
        return DecodeError(
            f"Cannot decompress {self._name} as {self._compression}{where}: {reason}"
        )

    def _check_padding(self, at_end: bool) -> None:
        """xz allows zeros in fours. gzip's readers allow any, and so do the others at the end."""
        if self._compression == "xz":
            allowed = self._padding % 4 == 0
        else:
            allowed = at_end or self._compression == "gzip" or not self._padding
        if not allowed:
            raise self._refusal(f"{self._padding} zero byte(s) stand where a member should start")
        self._padding = 0

    def _content(self, data: bytes) -> Iterator[bytes]:
        """All that the current member gives, up to its end or that of `data`."""
        member = self._member
        while True:
            try:
                piece = member.decompress(data, CHUNK_SIZE)
            except Exception as error:
                # Each module has its own class for bad data; bz2's is a bare OSError.
                own = type(error).__name__ in ("error", "LZMAError", "ZstdError", "OSError")
                if own and not getattr(error, "errno", None):
                    raise self._refusal(error) from error
                raise
            if piece:
                yield piece
            # Only zlib hands back the input that it had no room to unpack.
            data = getattr(member, "unconsumed_tail", b"")
            if member.eof or getattr(member, "needs_input", not data and len(piece) < CHUNK_SIZE):
                return

    def feed(self, chunk: Any) -> Iterator[bytes]:
        for data in slices_of(chunk):
            yield from self._feed(bytes(data))

    def _feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._member is None:
                rest = data.lstrip(b"\0") if self._members_done else data
                self._padding += len(data) - len(rest)
                if not (data := rest):
                    return
                self._check_padding(at_end=False)
                self._member = _new_decompressor(self._compression)
            yield from self._content(data)
            if not self._member.eof:
                return
            data, self._member = self._member.unused_data, None
            self._members_done += 1

    def finish(self) -> None:
        """Raises unless the input may end here."""
        if self._member is not None:
            raise TruncatedError(f"The {self._compression} data of {self._name} was truncated")
        # Python's gzip module reads no bytes as no content, and the others do not.
        if not self._members_done and self._compression != "gzip":
            raise TruncatedError(f"Cannot decompress {self._name}: it is empty")
        self._check_padding(at_end=True)


def decompressed(chunks: Iterable[Any], compression: str, name: str | None) -> Iterator[bytes]:
    decompressor = Decompressor(compression, name)
    for chunk in chunks:
        yield from decompressor.feed(chunk)
    decompressor.finish()


def slices_of(data: Any, size: int = CHUNK_SIZE) -> Iterator[Any]:
    """A buffer in pieces so small that no call on one of them keeps an interrupt waiting."""
    if type(data) is bytes and len(data) <= size:
        yield data
        return
    if isinstance(data, str):
        raise TypeError("Expected bytes, got str; a file must be opened with 'rb'")
    # The views are released, so that the caller may resize the buffer afterwards.
    with (
        memoryview(data) as whole,
        whole.cast("B")
        if whole.c_contiguous and whole.nbytes
        else memoryview(bytes(whole)) as view,
    ):
        for start in range(0, len(view), size):
            with view[start : start + size] as piece:
                yield piece


class CompressedWrites:
    """Compresses what it is given into one member, which `finish` ends."""

    def __init__(self, file: Any, compression: str) -> None:
        self._file, self._compressor = file, new_compressor(compression)
        self._pending = bytearray()
        self._sound = True  # False if the compressor has seen what the file has not

    def _pass_on(self, last: bool) -> None:
        self._sound = False
        packed = self._compressor.compress(self._pending)
        self._pending.clear()
        self._file.write(packed + self._compressor.flush() if last else packed)
        self._sound = True

    def write(self, data: Any) -> None:
        for piece in (data,) if len(data) <= CHUNK_SIZE else slices_of(data):
            self._pending += piece
            if len(self._pending) >= CHUNK_SIZE:
                self._pass_on(last=False)

    def finish(self) -> None:
        """After a failed write the member stays open, so that a reader sees that it was cut."""
        if self._sound:
            self._pass_on(last=True)
