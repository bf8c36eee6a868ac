"""The formats by name and by extension."""

import os
import re
import stat
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from .. import _core
from .._errors import EncodeError
from .._io.files import format_named_by
from .._io.system import system
from .failures import Failure

STANDARD_STREAM = "-"

# Formats that people will try, which are tables and not nested values.
_TABLES = {"csv", "tsv", "xls", "xlsx"}


@dataclass(frozen=True)
class Format:
    name: str
    module_name: str
    # Whether a file is one value by nature, or records by nature. Binary files may be either.
    is_document: bool = False
    is_lines: bool = False
    has_comments: bool = False
    # A table is read as the JSON Lines of its rows, unless it can go straight to the target.
    is_table: bool = False

    @property
    def module(self) -> Any:
        return import_module(f"tercel.{self.module_name}")

    @property
    def is_text(self) -> bool:
        return (self.is_document or self.is_lines) and not self.is_table

    @property
    def is_json(self) -> bool:
        return self.module_name == "json"

    @property
    def is_json_document(self) -> bool:
        return self.is_json and self.is_document

    @property
    def streams(self) -> bool:
        return self.module_name in _core.formats

    @property
    def needs_mapping(self) -> bool:
        """Whether nothing else may stand at the top level."""
        try:
            self.module.encode([])
        except (EncodeError, TypeError):
            return True
        return False


FORMATS = {
    "json": Format("json", "json", is_document=True),
    "jsonl": Format("jsonl", "json", is_lines=True),
    "jsonc": Format("jsonc", "json", is_document=True, has_comments=True),
    **{name: Format(name, name) for name in _core.formats if name != "json"},
    **{name: Format(name, name, is_document=True) for name in ("yaml", "toml")},
    **{name: Format(name, "json", is_lines=True, is_table=True) for name in ("parquet", "arrow")},
}


def check_path(path: str) -> None:
    """Refuses what is no file, before its name is blamed for not telling a format."""
    if system.file_type(path) == stat.S_IFDIR:
        raise Failure(f"{path}: Is a directory; name a file, such as one in that folder")
    if re.match(r"[A-Za-z][A-Za-z0-9+.:-]+://", path) and not os.path.exists(path):
        raise Failure(f"{path}: this is a URL, not a path; use a pipe, with `-` in its place")


def choose_format(path: str, chosen: str | None, flag: str) -> Format:
    """The format that `flag` chose, or else the extension's. Standard streams default to JSON."""
    if path == STANDARD_STREAM:
        return FORMATS[chosen or "json"]
    check_path(path)
    name = chosen or format_named_by(path)
    if name in FORMATS:
        return FORMATS[name]
    if name in _TABLES:
        verb = "write" if flag == "--to" else "read"
        raise Failure(f"{path}: tercel cannot {verb} {name}; its formats are {', '.join(FORMATS)}")
    problem = f"tercel has no format .{name}" if name else "its name does not tell its format"
    raise Failure(f"{path}: {problem}; give {flag} {'|'.join(FORMATS)}")
