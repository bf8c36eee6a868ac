"""`tercel convert`."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Annotated, Any

from .._errors import DecodeError, EncodeError
from .._meta import After
from .failures import BAD_DATA, Failure
from .fitting import Fitter, Unfit, digit_options
from .formats import Format, choose_format
from .outputs import names_a_terminal, open_outputs
from .reading import Input
from .rejects import Rejects
from .terminal import Output, complain
from .user_types import find_type, plain_form


def run(args: Namespace) -> int:
    source = Input(args.input, args, find_type(args.type))
    target = choose_format(args.output, args.output_format, "--to")
    if args.indent and not target.is_json_document:
        raise Failure(f"--indent applies to json, not to {target.name}")
    if names_a_terminal(args.output):
        if not target.is_text:
            raise Failure(
                f"{target.name} is binary; send it to a file or a pipe, not to a terminal"
            )
        source.progress.stop()

    rejects = Rejects(args.rejects, source, args.output)
    conversion = _Conversion(source, target, args.lossy, args.indent)
    with source, open_outputs(args.output, rejects.path) as (output, rejected):
        try:
            options = rejects.options(rejected)
            if not _as_tables(source, target, output, options, args.lossy):
                conversion.write(output, options)
        except DecodeError as error:
            if not str(error).startswith("Duplicate key"):
                raise
            raise Failure(f"{source.describe(error)}; --lossy keeps the last", BAD_DATA) from None
    for what, count in conversion.fitter.changes.most_common():
        complain(f"{target.name} cannot hold {what}: changed {count:,}")
    rejects.report()
    return 0


def _as_tables(source: Input, target: Format, *arguments: Any) -> bool:
    """Whether the conversion has been done by the means of tables, which load pyarrow."""
    if not (source.format.is_table or target.is_table):
        return False
    from . import tables

    return tables.convert(source, target, *arguments)


class _Conversion:
    """Decides between one value and a series of records, and writes them."""

    def __init__(self, source: Input, target: Format, lossy: bool, indent: int | None) -> None:
        self._source, self._target, self._lossy, self._indent = source, target, lossy, indent
        self._needs_mapping = target.needs_mapping
        self._splits_arrays = target.is_lines or (self._needs_mapping and target.streams)
        self._is_typed = source.type is not Any
        self.fitter = Fitter(source.format, target, lossy, self._is_typed, indent)

    def write(self, output: Output, options: dict[str, Any]) -> None:
        source, target = self._source, self._target
        if self._splits_arrays or target.is_json_document:
            source.stream_json_array()
        values = self._values(options)

        if not source.is_records:
            head = list(islice(values, 1))
            # Looking ahead holds a record back, so it is done only where the answer matters.
            if target.is_document or (self._splits_arrays and head and _is_array(head[0])):
                head += islice(values, 1)
                if len(head) == 1 and target.is_document:
                    self._write_document(head[0], output)
                    return
                if len(head) == 1:
                    head = head[0]
            values = chain(head, values)

        if not target.is_document:
            ending = b"\n" if target.is_lines else b""
            self._write_series(values, output, lambda pieces, _: ending.join(pieces) + ending)
        elif target.is_json:
            self._write_json_array(values, output)
        elif target.name == source.format.name == "yaml":
            self._write_series(values, output, lambda pieces, _: b"---\n".join([b"", *pieces]))
        else:
            self._write_document(list(values), output)

    def _values(self, options: dict[str, Any]) -> Iterable[Any]:
        """Plain values. Under `on_error`, one that the target cannot hold is a bad record too."""
        source = self._source
        options = {"duplicate_keys": "last" if self._lossy else "error", **options}
        if not self._is_typed:
            options |= digit_options(source.format, self._target)
        to_plain = plain_form(source.type, source.format) if self._is_typed else lambda value: value
        if "on_error" not in options:
            values = source.lenient_values(**options)
            return map(to_plain, values) if self._is_typed else values

        trial = Fitter(source.format, self._target, self._lossy, self._is_typed)

        def if_it_fits(value: Any) -> Any:
            plain = to_plain(value)
            is_split = self._splits_arrays and not source.is_records and _is_array(plain)
            for record in plain if is_split else [plain]:
                self._encode(trial, record)
            return plain

        # As a validator, so that the stream reports the record with its bytes and its place.
        return source.lenient_values(type=Annotated[source.type, After(if_it_fits)], **options)

    def _write_document(self, value: object, output: Output) -> None:
        output.write(self._encode_or_fail(value, None))
        if self._target.is_json:
            output.write(b"\n")

    def _write_json_array(self, records: Iterable[Any], output: Output) -> None:
        newline = b"\n" + b" " * self._indent if self._indent else b""

        def join(pieces: list[bytes], is_first: bool) -> bytes:
            items = (b",\n" if newline else b",").join(pieces).replace(b"\n", newline)
            return (b"[" if is_first else b",") + newline + items

        count = self._write_series(records, output, join)
        output.write(newline[:1] + b"]\n" if count else b"[]\n")

    def _write_series(
        self, records: Iterable[Any], output: Output, join: Callable[[list[bytes], bool], bytes]
    ) -> int:
        """Returns their number. The records of one chunk of input are fitted as a batch."""
        waiting: list[Any] = []
        written = 0

        def write_batch() -> None:
            nonlocal written
            batch, waiting[:] = waiting[:], []
            is_shaped = not self._needs_mapping or set(map(type, batch)) == {dict}
            if batch and is_shaped and (pieces := self.fitter.encode_batch(batch)):
                output.write(join(pieces, not written))
                written += len(batch)
            else:
                for record in batch:
                    output.write(join([self._encode_or_fail(record, written + 1)], not written))
                    written += 1
            output.flush()

        self._source.before_read = write_batch
        try:
            for record in records:
                waiting.append(record)
        except DecodeError:
            write_batch()
            raise
        write_batch()
        return written

    def _encode(self, fitter: Fitter, value: object) -> bytes:
        """Raises a ValueError that says why the target cannot hold the value."""
        try:
            if not self._needs_mapping or isinstance(value, dict):
                return fitter.encode(value)
            kind = "null" if value is None else type(value).__name__
            problem = f"needs a mapping at `$`, not {kind}"
        except Unfit as unfit:
            problem = f"cannot hold {unfit.what} at `{unfit.path}`; --lossy changes it"
        except RecursionError:
            raise
        except (EncodeError, UnicodeError) as error:
            problem = f"cannot hold it: {error}"
        raise ValueError(f"{self._target.name} {problem}")

    def _encode_or_fail(self, value: object, number: int | None) -> bytes:
        try:
            return self._encode(self.fitter, value)
        except ValueError as error:
            record = f" record {number}:" if number else ""
            raise Failure(f"{self._source.name}:{record} {error}", BAD_DATA) from None


def _is_array(value: object) -> bool:
    return isinstance(value, list | tuple)
