"""`tercel check`."""

import sys
from argparse import Namespace
from glob import glob
from itertools import chain
from typing import Any

from .._errors import DecodeError, ValidationError, with_others
from .failures import BAD_DATA, MISTAKE, Failure
from .reading import Input
from .terminal import Output, complain, is_terminal, one_line
from .user_types import find_type


def run(args: Namespace) -> int:
    annotation = find_type(args.type)
    status = 0
    with Output() as output:
        for path in chain.from_iterable(map(_matches, args.inputs)):
            try:
                with Input(path, args, annotation) as source:
                    if not _is_valid(source, output):
                        status = status or BAD_DATA
            except Failure as failure:
                output.flush()
                complain(f"error: {failure}")
                status = MISTAKE
    return status


def _matches(name: str) -> list[str]:
    """The shells of Windows leave `*` and `?` to the program. No file there has one in its name."""
    if sys.platform == "win32" and ("*" in name or "?" in name):
        return sorted(glob(name.replace("[", "[[]"))) or [name]
    return [name]


def _is_valid(source: Input, output: Output) -> bool:
    valid, to_terminal = True, is_terminal(sys.stdout)

    def report(error: DecodeError) -> None:
        nonlocal valid
        if valid and to_terminal:
            source.progress.stop()
        valid = False
        for each in with_others(error):
            # For a program, the line of an invalid value ends with its path.
            with_excerpt = to_terminal or not isinstance(each, ValidationError)
            output.write(one_line(source.describe(each, with_excerpt)).encode() + b"\n")

    source.before_read = output.flush
    options: dict[str, Any] = {"all_errors": True, "duplicate_keys": "error"}
    try:
        if source.format.is_json_document and not source.is_records:
            source.load(**options)
        else:
            for _ in source.values(on_error=report, lines=True, **options):
                pass
    except DecodeError as error:
        report(error)
    return valid
