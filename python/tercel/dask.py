"""Reading files of records into a Dask bag or DataFrame, and writing one as files."""

import errno
import operator
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from ._core import formats
from ._errors import EncodeError
from ._extras import needing
from ._integrations.partitions import Partition
from ._io.files import compressor_of, format_named_by
from ._io.reading import OnError
from ._io.streams import MAX_SIZE
from ._options import EncodeOptions, RecordOptions
from ._tables.frames import is_from

with needing("dask"):
    from dask.bag import Bag, from_delayed, from_sequence
    from dask.base import tokenize
    from dask.delayed import delayed
    from dask.utils import parse_bytes
    from fsspec.core import url_to_fs  # type: ignore[import-untyped]
    from fsspec.implementations.local import LocalFileSystem  # type: ignore[import-untyped]

    from . import _by_value  # noqa: F401

if TYPE_CHECKING:
    from dask.dataframe import DataFrame

__all__ = ["read", "read_frame", "write"]

_Path = str | os.PathLike[str]
_FORMATS = ("jsonl", *formats)
_DIGITS = 5


def _format_of(path: str, chosen: str | None, otherwise: str) -> str:
    named = format_named_by(path)
    name = chosen or (named if named in (*_FORMATS, "yaml", "toml") else otherwise)
    if name not in _FORMATS:
        raise ValueError(f"{path}: the format must be one of {', '.join(_FORMATS)}, not {name!r}")
    return name


def _module(format: str) -> Any:
    return import_module(f"tercel.{'json' if format == 'jsonl' else format}")


def _full_name(filesystem: Any, path: str) -> str:
    if isinstance(filesystem, LocalFileSystem):
        return path.replace("/", os.sep)  # fsspec writes slashes on Windows too
    return str(filesystem.unstrip_protocol(path))


def _followed(filesystem: Any, name: str, info: Any) -> Any:
    """A listing describes a link, not what it leads to."""
    return filesystem.info(name) if info.get("islink") else info


def _in_folder(filesystem: Any, folder: str, outer: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """The files at any depth. `outer` are the folders around it, to which a link may lead back."""
    place = os.path.realpath(folder) if isinstance(filesystem, LocalFileSystem) else folder
    if place in outer:
        return
    listed = {info["name"].rstrip("/"): info for info in filesystem.ls(folder, detail=True)}
    for name, info in sorted(listed.items()):
        # Such as `_SUCCESS`, `_temporary/`, and the draft of a writer that was killed.
        if posixpath.basename(name).startswith((".", "_")) or name == folder:
            continue
        info = _followed(filesystem, name, info)
        if info["type"] == "directory":
            yield from _in_folder(filesystem, name, (*outer, place))
        else:
            yield name, info


def _matches(filesystem: Any, pattern: str) -> Iterator[tuple[str, Any]]:
    hidden = () if posixpath.basename(pattern).startswith(".") else (".",)
    for name, info in sorted(filesystem.glob(pattern, detail=True).items()):
        if not posixpath.basename(name).startswith(hidden):
            yield name, _followed(filesystem, name, info)


def _files(url: _Path, storage_options: dict[str, Any]) -> list[tuple[Any, str, Any]]:
    """The filesystem, path and details of each file that a path, a folder or a glob names."""
    filesystem, path = url_to_fs(os.fspath(url), **storage_options)
    if "*" not in path and filesystem.isfile(path):
        return [(filesystem, path, filesystem.info(path))]
    if "*" not in path and filesystem.isdir(path):
        listed = _in_folder(filesystem, path.rstrip("/") or path, ())
    else:
        listed = _matches(filesystem, path)
    files = [(filesystem, name, info) for name, info in listed if info["type"] == "file"]
    if not files:
        raise FileNotFoundError(errno.ENOENT, "No file matches", os.fspath(url))
    return files


def _partitions(
    paths: _Path | Iterable[_Path],
    type: Any,
    blocksize: int | str | None,
    format: str | None,
    stream: tuple[str | None, int | None, OnError, bool],
    storage_options: dict[str, Any] | None,
    options: RecordOptions,
) -> list[Partition]:
    """`stream` is `at`, `max_size`, `on_error` and `lines`."""
    size = parse_bytes(blocksize) if isinstance(blocksize, str) else blocksize
    if size is not None and operator.index(size) < 1:
        raise ValueError(f"`blocksize` must be positive, got {blocksize!r}")
    at, max_size, on_error, lines = stream
    decoders: dict[str, Any] = {}
    partitions: list[Partition] = []
    for url in [paths] if isinstance(paths, str | os.PathLike) else paths:
        for filesystem, path, info in _files(url, storage_options or {}):
            name = _full_name(filesystem, path)
            kind = _format_of(path, format, "json")
            if kind not in decoders:
                decoders[kind] = _module(kind).Decoder(type, **options)
                # A wrong argument is refused now, and not on a worker.
                decoders[kind].feeder(at, max_size=max_size, on_error=on_error, lines=lines)
            file = filesystem, path, name, kind, info.get("size") or 0, str(info)
            partitions += Partition(*file, decoders[kind], *stream).split(size)
    if not partitions:
        raise ValueError("`paths` is empty")
    return partitions


def _chosen(index: int, *pair: Any) -> Any:
    return pair[index]


def _parted(partitions: list[Partition], read: Callable[[Partition], Any]) -> tuple[list[Any], Bag]:
    """The delayed good part of each partition, and a bag of the errors, from one reading."""
    token = tokenize(partitions, read)
    good, bad = [], []
    for number, partition in enumerate(partitions):
        task = delayed(
            partial(partition.with_rejects, read), name=f"reader-{token}-{number}", nout=2
        )
        pair = tuple(task(dask_key_name=f"read-{token}-{number}"))
        # Dask optimizes each collection apart, and would fuse the reading into both. It leaves
        # alone a task that two others need.
        good.append(delayed(_chosen)(0, *pair, dask_key_name=f"good-{token}-{number}"))
        bad.append(delayed(_chosen)(1, *pair, dask_key_name=f"bad-{token}-{number}"))
    return good, from_delayed(bad)


@overload
def read(
    paths: _Path | Iterable[_Path],
    type: Any = ...,
    blocksize: int | str | None = ...,
    *,
    format: str | None = None,
    at: str | None = None,
    max_size: int | None = ...,
    on_error: OnError = None,
    lines: bool = False,
    rejects: Literal[False] = False,
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[RecordOptions],
) -> Bag: ...
@overload
def read(
    paths: _Path | Iterable[_Path],
    type: Any = ...,
    blocksize: int | str | None = ...,
    *,
    format: str | None = None,
    at: str | None = None,
    max_size: int | None = ...,
    on_error: OnError = None,
    lines: bool = False,
    rejects: Literal[True],
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[RecordOptions],
) -> "tuple[Bag, Bag]": ...
def read(
    paths: _Path | Iterable[_Path],
    type: Any = Any,
    blocksize: int | str | None = "32 MiB",
    *,
    format: str | None = None,
    at: str | None = None,
    max_size: int | None = MAX_SIZE,
    on_error: OnError = None,
    lines: bool = False,
    rejects: bool = False,
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[RecordOptions],
) -> Bag | tuple[Bag, Bag]:
    """Read files of records into a Dask bag.

    Args:
        paths: A file, a folder or a glob, or several, on any fsspec filesystem. A folder is read at
            every depth, without the names that start with `.` or `_`.
        type: The type that each record is checked against and built as. By default any value is
            accepted.
        blocksize: The bytes of plain JSON Lines for each partition, as a number or as text such as
            `"4 MB"`. Any other file is one partition, and so is every file with `None`.
        format: `"jsonl"`, `"json"`, `"msgpack"`, `"cbor"`, `"bson"` or `"bon8"`. By default each
            file's extension tells it, or else it is JSON.
        at: A path to the records inside each message. With a wildcard, as in `"$.rows[*].id"`, each
            match is a record. Without one, as in `"$.rows"` or `"$"`, it names an array of records.
        max_size: The most bytes that one record may take, after decompression. The default is 256
            MiB, and `None` means no limit.
        on_error: A function that is given the `DecodeError` of each bad record, after which reading
            goes on. It runs on the workers, so use `rejects` to collect the errors.
        lines: Take each line of JSON that is not blank as exactly one record, and accept or refuse
            it whole.
        rejects: Pass over bad records, and also return a bag of their errors. Computing the two
            together reads the input once.
        storage_options: Settings for the fsspec filesystem, such as credentials.
        **options: Those of the format's `Decoder`, such as `strict` and `dec_hook`.

    Returns:
        A bag of the records, in order. With `rejects`, a pair of that and a bag of errors.

    Raises:
        FileNotFoundError: No file matches a path.
        DecodeError: When it is computed, a record is bad. Its `filename` and `pos` tell where.

    Examples:
        >>> import tercel.dask
        >>> tercel.json.dump_iter([{"id": 7}, {"id": 8}], "users.jsonl")
        >>> tercel.dask.read("users.jsonl").pluck("id").compute(scheduler="sync")
        [7, 8]
    """
    stream = at, max_size, on_error, lines
    partitions = _partitions(paths, type, blocksize, format, stream, storage_options, options)
    if rejects:
        good, bad = _parted(partitions, list)
        return from_delayed(good), bad
    # Flattening is fused with what follows it, so records need not gather in a list.
    bag: Bag = from_sequence(partitions, partition_size=1).flatten()
    return bag


@overload
def read_frame(
    paths: _Path | Iterable[_Path],
    type: Any,
    blocksize: int | str | None = ...,
    *,
    format: str | None = None,
    at: str | None = None,
    max_size: int | None = ...,
    on_error: OnError = None,
    lines: bool = False,
    rejects: Literal[False] = False,
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[RecordOptions],
) -> "DataFrame": ...
@overload
def read_frame(
    paths: _Path | Iterable[_Path],
    type: Any,
    blocksize: int | str | None = ...,
    *,
    format: str | None = None,
    at: str | None = None,
    max_size: int | None = ...,
    on_error: OnError = None,
    lines: bool = False,
    rejects: Literal[True],
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[RecordOptions],
) -> "tuple[DataFrame, Bag]": ...
def read_frame(
    paths: _Path | Iterable[_Path],
    type: Any,
    blocksize: int | str | None = "32 MiB",
    *,
    format: str | None = None,
    at: str | None = None,
    max_size: int | None = MAX_SIZE,
    on_error: OnError = None,
    lines: bool = False,
    rejects: bool = False,
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[RecordOptions],
) -> "DataFrame | tuple[DataFrame, Bag]":
    """Read files of records into a Dask DataFrame. It also needs the `arrow` extra and pandas.

    Args:
        paths: A file, a folder or a glob, or several, on any fsspec filesystem. A folder is read at
            every depth, without the names that start with `.` or `_`.
        type: The type of a record: a Struct, a dataclass or a TypedDict. Its fields become the
            columns.
        blocksize: The bytes of plain JSON Lines for each partition, as a number or as text such as
            `"4 MB"`. Any other file is one partition, and so is every file with `None`.
        format: `"jsonl"`, `"json"`, `"msgpack"`, `"cbor"`, `"bson"` or `"bon8"`. By default each
            file's extension tells it, or else it is JSON.
        at: A path to the records inside each message. With a wildcard, as in `"$.rows[*].id"`, each
            match is a record. Without one, as in `"$.rows"` or `"$"`, it names an array of records.
        max_size: The most bytes that one record may take, after decompression. The default is 256
            MiB, and `None` means no limit.
        on_error: A function that is given the `DecodeError` of each bad record, after which reading
            goes on. It runs on the workers, so use `rejects` to collect the errors.
        lines: Take each line of JSON that is not blank as exactly one record, and accept or refuse
            it whole.
        rejects: Pass over bad records, and also return a bag of their errors. Computing the two
            together reads the input once.
        storage_options: Settings for the fsspec filesystem, such as credentials.
        **options: Those of the format's `Decoder`, such as `strict` and `dec_hook`.

    Returns:
        A DataFrame with the columns of `tercel.arrow.schema(type)`. With `rejects`, a pair of that
        and a bag of errors.

    Raises:
        FileNotFoundError: No file matches a path.
        DecodeError: When it is computed, a record is bad. Its `filename` and `pos` tell where.
    """
    with needing("arrow", "`read_frame`"):
        import pyarrow  # noqa: F401
    with needing("dask", "`read_frame`"):
        from dask import dataframe

        from ._tables import to_pandas

    meta = to_pandas.empty_frame(type)
    stream = at, max_size, on_error, lines
    partitions = _partitions(paths, type, blocksize, format, stream, storage_options, options)
    read = partial(to_pandas.read_partition, meta)
    if rejects:
        good, bad = _parted(partitions, read)
        return dataframe.from_delayed(good, meta, verify_meta=False), bad
    frame: DataFrame = dataframe.from_map(
        read, partitions, meta=meta, label="read-frame", enforce_metadata=False
    )
    return frame


def _write_partition(
    filesystem: Any,
    format: str,
    options: EncodeOptions,
    items: Iterable[Any],
    paths: Iterable[str],
) -> list[str]:
    (path,) = paths
    name = _full_name(filesystem, path)
    dump = partial(_module(format).dump_iter, items, array=format == "json", **options)
    filesystem.makedirs(posixpath.dirname(path), exist_ok=True)
    try:
        if isinstance(filesystem, LocalFileSystem):
            dump(path)
        else:
            # Closing a remote file publishes it even after an error, so it is finished here first.
            with TemporaryDirectory() as folder:
                dump(draft := os.path.join(folder, "draft" + posixpath.splitext(path)[1]))
                filesystem.put_file(draft, path)
    except (EncodeError, TypeError) as error:
        error.add_note(f"while writing {name}")
        raise
    return [name]


def _refuse_leftovers(filesystem: Any, pattern: str, paths: list[str]) -> None:
    """Parts of an earlier, longer bag would be read back with this one's."""
    numbered = re.compile(re.escape(pattern).replace(r"\*", f"[0-9]{{{_DIGITS}}}"))
    filesystem.invalidate_cache()
    existing = filesystem.glob(re.sub(r"[\[?]", r"[\g<0>]", pattern))
    if leftovers := sorted(set(filter(numbered.fullmatch, existing)) - set(paths)):
        problem = f"This and {len(leftovers) - 1} more would be left among the new files"
        raise FileExistsError(errno.EEXIST, problem, _full_name(filesystem, leftovers[0]))


@overload
def write(
    bag: "Bag | DataFrame",
    path: _Path,
    *,
    format: str | None = None,
    compute: Literal[True] = True,
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[EncodeOptions],
) -> list[str]: ...
@overload
def write(
    bag: "Bag | DataFrame",
    path: _Path,
    *,
    format: str | None = None,
    compute: Literal[False],
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[EncodeOptions],
) -> Bag: ...
def write(
    bag: "Bag | DataFrame",
    path: _Path,
    *,
    format: str | None = None,
    compute: bool = True,
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[EncodeOptions],
) -> list[str] | Bag:
    """Write a bag or a DataFrame as one file for each partition.

    A file appears only once it is whole.

    Args:
        bag: A bag of records, or a DataFrame, whose rows are the records.
        path: A folder, which gets `part-00000.jsonl` and so on, or a path with a `*` for the
            number.
        format: `"jsonl"`, `"json"`, `"msgpack"`, `"cbor"`, `"bson"` or `"bon8"`. By default the
            extension of `path` tells it, or else it is JSON Lines.
        compute: Write the files now. With `False`, computing the result writes them.
        storage_options: Settings for the fsspec filesystem, such as credentials.
        **options: Those of the format's `Encoder`, such as `enc_hook` and `type`.

    Returns:
        The paths of the files: a list, or without `compute` a bag.

    Raises:
        FileExistsError: Parts of an earlier, longer bag would be left among the new files.

    Examples:
        >>> import dask.bag, tercel.dask
        >>> bag = dask.bag.from_sequence([{"id": 7}, {"id": 8}], npartitions=2)
        >>> paths = tercel.dask.write(bag, "users/*.cbor", compute=False).compute(scheduler="sync")
        >>> tercel.cbor.load(paths[1])
        {'id': 8}
    """
    filesystem, pattern = url_to_fs(os.fspath(path), **storage_options or {})
    kind = _format_of(pattern, format, "jsonl")
    if "*" not in pattern:
        compression = posixpath.splitext(pattern)[1] if compressor_of(pattern) else ""
        pattern = f"{pattern.rstrip('/')}/part-*.{kind}{compression}"
    elif pattern.count("*") > 1:
        raise ValueError(f"`path` may have only one `*`, got {os.fspath(path)!r}")
    # A wrong option is refused now, and not on a worker.
    _module(kind).Encoder(**{name: value for name, value in options.items() if name != "type"})
    digits = max(_DIGITS, len(str(bag.npartitions - 1)))
    paths = [pattern.replace("*", f"{number:0{digits}}") for number in range(bag.npartitions)]
    _refuse_leftovers(filesystem, pattern, paths)
    task = partial(_write_partition, filesystem, kind, options)
    collection: Any = bag
    if is_from(bag, "dask.dataframe", "DataFrame", "Series"):
        parts = zip(collection.to_delayed(), paths, strict=True)
        written: Bag = from_delayed([delayed(task)(part, [path]) for part, path in parts])
    else:
        written = collection.map_partitions(task, from_sequence(paths, partition_size=1))
    return list(written.compute()) if compute else written
