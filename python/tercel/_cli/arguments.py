"""The command line's grammar and help."""

import argparse
import re
from typing import NoReturn

from .._core import __version__
from .failures import Failure
from .formats import FORMATS

_UNITS = {"": 0, "k": 10, "m": 20, "g": 30}
_TYPE = "pkg.module:Name"

# Each command's summary, and its examples.
_COMMANDS = {
    "convert": (
        "Convert between any two formats.",
        "users.jsonl.gz users.msgpack",
        "export.json users.jsonl --at '$.data.users'",
        "dump.bson - --to jsonl --lossy",
        "users.jsonl users.parquet",
        "users.jsonl users.cbor --type app.models:User --rejects bad.jsonl",
    ),
    "show": (
        "Print a file of any format as indented JSON.",
        "users.cbor",
        "- --from msgpack < users.bin",
    ),
    "check": (
        "Print every error in files, and exit with 1 if there is any.",
        "users.jsonl --type app.models:User",
        "*.json",
    ),
    "schema": ("Print the JSON Schema of a type.", "app.models:User"),
    "infer": (
        "Print Struct classes that fit a sample.",
        "users.jsonl --name User > models.py",
        "export.json --at '$.data.users'",
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(f"{message} (see `{self.prog} --help`)")


def _size(text: str) -> int:
    match = re.fullmatch(r"([1-9][0-9]{0,17}) ?(?:([kmg])i?)?b?", text.lower())
    if not match or (size := int(match[1]) << _UNITS[match[2] or ""]) >= 2**63:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 4096, 64M or 2G")
    return size


def _indent(text: str) -> int:
    if not re.fullmatch(r"[1-8]", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 8")
    return int(text)


def _add_format(parser: argparse.ArgumentParser, flag: str, dest: str, side: str) -> None:
    parser.add_argument(
        flag,
        dest=dest,
        type=str.lower,
        choices=FORMATS,
        metavar="FORMAT",
        help=f"the {side}'s format, if its extension does not tell: {', '.join(FORMATS)}",
    )


def _add_reading(parser: argparse.ArgumentParser) -> None:
    _add_format(parser, "--from", "input_format", "input")
    parser.add_argument(
        "--at",
        metavar="PATH",
        help="take the items of the array at this path, or the matches of its wildcards: "
        "'$', '$.a.b[0]', '$.pages[*].rows[*]'",
    )
    parser.add_argument(
        "--yaml-version",
        choices=["1.1", "1.2"],
        default="1.1",
        help="of YAML input; 1.1, the default, reads NO as false and 0755 as 493",
    )
    parser.add_argument(
        "--max-size", type=_size, metavar="SIZE", help="the largest value to read (default: 256M)"
    )


def _add_color(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--color",
        choices=["auto", "always", "never"],
        default="auto",
        help="by default, on a terminal unless NO_COLOR is set",
    )


def build_parser() -> argparse.ArgumentParser:
    def examples(lines: list[str]) -> str:
        return "examples:" + "".join(f"\n  tercel {line}" for line in lines)

    parser = _Parser(
        prog="tercel",
        description=f"Convert, show and check data files: {', '.join(FORMATS)}.\n"
        "They may be compressed (.gz, .bz2, .xz, .zst). `-` is standard input or output.",
        epilog=examples([f"{name} {text[1]}" for name, text in _COMMANDS.items()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"tercel {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    convert, show, check, schema, infer = (
        commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=examples([f"{name} {line}" for line in lines]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        for name, (summary, *lines) in _COMMANDS.items()
    )
    for reader in (convert, show, check, infer):
        _add_reading(reader)
    for printer in (show, schema):
        _add_color(printer)
    for typed in (convert, check):
        typed.add_argument("--type", metavar=_TYPE, help="the type of each record")
    for sorter in (convert, infer):
        sorter.add_argument(
            "--rejects", metavar="FILE", help="put the bad records there, as they were, and go on"
        )

    convert.add_argument("input", metavar="IN")
    convert.add_argument("output", metavar="OUT", help="replaced only if all goes well")
    _add_format(convert, "--to", "output_format", "output")
    convert.add_argument(
        "--lossy", action="store_true", help="change the values that the output cannot hold"
    )
    convert.add_argument("--indent", type=_indent, metavar="N", help="indent JSON by N spaces")
    show.add_argument("input", metavar="FILE")
    check.add_argument("inputs", metavar="FILE", nargs="+")
    schema.add_argument("type", metavar=_TYPE)
    infer.add_argument("input", metavar="FILE")
    infer.add_argument("--name", default="Root", help="of the type of a record (default: Root)")
    return parser
