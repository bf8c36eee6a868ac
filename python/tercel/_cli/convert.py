"""`tercel convert`."""

import os
import stat
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from .._errors import DecodeError, EncodeError
from .._io.files import open_target
from .failures import BAD_DATA, Failure, describe_decode_error, describe_os_error
from .fitting import Fitter, Unfit
from .formats import STANDARD_STREAM, Format, choose_format
from .reading import Input
from .terminal import Output, complain, is_terminal


def run(args: Namespace) -> int:
    source = Input(args.input, args)
    target = choose_format(args.output, args.output_format, "--to")
    if args.indent and target.name != "json":
        raise Failure(f"--indent applies to json, not to {target.name}")
    to_terminal = _is_terminal(args.output)
    if to_terminal and not target.is_text:
        raise Failure(f"{target.name} is binary; send it to a file or a pipe, not to a terminal")
    if to_terminal:
        source.progress.stop()

    conversion = _Conversion(source, target, args.lossy, args.indent)
    with source, _open(args.output, to_terminal) as output:
        source.before_read = output.flush
        try:
            for piece in conversion.pieces():
                output.write(piece)
        except DecodeError as error:
            if not str(error).startswith("Duplicate key"):
                raise
            message = describe_decode_error(source.name, error)
            raise Failure(f"{message}; --lossy keeps the last", BAD_DATA) from None
    for what, count in conversion.fitter.changes.most_common():
        complain(f"{target.name} cannot hold {what}: changed {count:,}")
    return 0


def _is_terminal(path: str) -> bool:
    if path == STANDARD_STREAM:
        return is_terminal(sys.stdout)
    if not os.path.exists(path) or not stat.S_ISCHR(os.stat(path).st_mode):
        return False
    with open(path, "wb") as device:
        return device.isatty()


@contextmanager
def _open(path: str, to_terminal: bool) -> Iterator[Output]:
    if path == STANDARD_STREAM:
        with Output(None, to_terminal) as output:
            yield output
        return
    try:
        with open_target(path) as file, Output(file, to_terminal) as output:
            yield output
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Failure(describe_os_error(error, path)) from None


class _Conversion:
    """Decides between one value and a series of records, and encodes them."""

    def __init__(self, source: Input, target: Format, lossy: bool, indent: int | None) -> None:
        self._source, self._target, self._lossy, self._indent = source, target, lossy, indent
        self._needs_mapping = target.needs_mapping
        self.fitter = Fitter(target, lossy, **({"indent": indent} if indent else {}))

    def pieces(self) -> Iterator[bytes]:
        source, target = self._source, self._target
        splits_arrays = target.is_lines or (self._needs_mapping and target.streams)
        if splits_arrays or target.name == "json":
            source.stream_json_array()
        values = source.untyped_values(duplicate_keys="last" if self._lossy else "error")

        if not source.is_records:
            head = list(islice(values, 1))
            # Looking ahead holds a record back, so it is done only where the answer matters.
            if target.is_document or (splits_arrays and head and isinstance(head[0], list)):
                head += islice(values, 1)
                if len(head) == 1 and target.is_document:
                    return self._document(head[0])
                if len(head) == 1:
                    head = head[0]
            values = chain(head, values)

        if not target.is_document:
            return self._messages(values)
        return self._json_array(values) if target.streams else self._document(list(values))

    def _document(self, value: object) -> Iterator[bytes]:
        yield self._encode(value, None)
        if self._target.streams:
            yield b"\n"

    def _messages(self, records: Iterable[Any]) -> Iterator[bytes]:
        ending = b"\n" if self._target.is_lines else b""
        for number, record in enumerate(records, 1):
            yield self._encode(record, number) + ending

    def _json_array(self, records: Iterable[Any]) -> Iterator[bytes]:
        newline = b"\n" + b" " * self._indent if self._indent else b""
        number = 0
        for number, record in enumerate(records, 1):
            data = self._encode(record, number)
            yield (b"," if number > 1 else b"[") + newline + data.replace(b"\n", newline)
        yield newline[:1] + b"]\n" if number else b"[]\n"

    def _encode(self, value: object, number: int | None) -> bytes:
        try:
            if not self._needs_mapping or isinstance(value, dict):
                return self.fitter.encode(value)
            kind = "null" if value is None else type(value).__name__
            problem = f"needs a mapping at `$`, not {kind}"
        except Unfit as unfit:
            problem = f"cannot hold {unfit.what} at `{unfit.path}`; --lossy changes it"
        except RecursionError:
            raise
        except (EncodeError, UnicodeError) as error:
            problem = f"cannot hold it: {error}"
        record = f" record {number}:" if number else ""
        raise Failure(f"{self._source.name}:{record} {self._target.name} {problem}", BAD_DATA)
