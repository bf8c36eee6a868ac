"""Run the examples of a Markdown page in order, in the current folder: run_examples.py PAGE.

The opening line of a code block says what is done with it:

    python              It is executed. All of a page's Python shares one namespace.
    pycon               A session with `>>>`, whose output must be what the page shows.
    console             Commands after `$`, which must print what the page shows. They must succeed,
                        unless they end in `# exits with N`.
    ... title="NAME"    It is saved as that file, whatever its language.
    sh, text            Nothing: these install, build or serve, or are not code.

In the output that a page shows, `...` stands for any text. This needs only the standard library.
"""

import contextlib
import doctest
import io
import os
import re
import subprocess
import sys
import sysconfig
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NOT_RUN = ("sh", "text")


class Block(NamedTuple):
    language: str
    filename: str | None
    text: str
    line: int


def blocks(page: Path) -> list[Block]:
    text = page.read_text("utf-8")
    found = [
        Block(match[1], match[2], match[3], text.count("\n", 0, match.start(3)))
        for match in BLOCK.finditer(text)
    ]
    if text.count("```") != 2 * len(found):
        raise ValueError(f"{page}: a code block is indented, names no language, or is not closed")
    return found


def expect(shown: str, actual: str, place: str) -> None:
    if not doctest.OutputChecker().check_output(shown, actual, doctest.ELLIPSIS):
        raise AssertionError(f"{place}: the page shows\n{shown}but the output is\n{actual}")


def run_session(block: Block, page: Path, namespace: dict[str, Any]) -> None:
    """doctest's own runner would do, but it hides a missing import and varies in showing notes."""
    examples = doctest.DocTestParser().get_examples(block.text)
    if not examples:
        raise ValueError(f"{page}:{block.line}: the session has no `>>>`")
    for example in examples:
        line = block.line + example.lineno
        place = f"{page}:{line + 1}"
        code = compile("\n" * line + example.source, str(page), "single")
        try:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(code, namespace)
        except Exception as error:
            if example.exc_msg is None or isinstance(error, ImportError):
                raise
            expect(example.exc_msg, "".join(traceback.format_exception_only(error)), place)
        else:
            expect(example.want, output.getvalue(), place)


def run_commands(block: Block, page: Path) -> None:
    if not block.text.startswith("$ "):
        raise ValueError(f"{page}:{block.line}: the session does not start with `$`")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for match in COMMAND.finditer(block.text):
        command, shown = match.groups()
        place = f"{page}: {command}"
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )
        expect(shown, result.stdout, place)
        status = re.search(r"# exits with (\d+)$", command)
        if result.returncode != (int(status[1]) if status else 0):
            raise AssertionError(f"{place}: it exited with {result.returncode}")


@contextlib.contextmanager
def fresh_namespace() -> Iterator[dict[str, Any]]:
    """A real module, so that pickling and forward references find the examples' classes.

    As at Python's prompt, files in the current folder can be imported.
    """
    folder = Path.cwd()
    module = sys.modules["example"] = types.ModuleType("example")
    sys.path.insert(0, str(folder))
    try:
        yield vars(module)
    finally:
        sys.path.remove(str(folder))
        for name in ["example", *(path.stem for path in folder.glob("*.py"))]:
            sys.modules.pop(name, None)


def run_page(page: Path) -> int:
    """Return how many blocks were run or saved. The first that fails raises."""
    examples = [block for block in blocks(page) if block.filename or block.language not in NOT_RUN]
    with fresh_namespace() as namespace:
        for block in examples:
            if block.filename:
                Path(block.filename).write_text(block.text, "utf-8", newline="\n")
            elif block.language == "python":
                exec(compile("\n" * block.line + block.text, str(page), "exec"), namespace)
            elif block.language == "pycon":
                run_session(block, page, namespace)
            elif block.language == "console":
                run_commands(block, page)
            else:
                raise ValueError(f"{page}:{block.line}: cannot run {block.language}")
    return len(examples)


if __name__ == "__main__":
    print(f"{run_page(Path(sys.argv[1]))} examples work as written")
