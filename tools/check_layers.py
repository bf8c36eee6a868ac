"""Check that each folder under src uses only itself and the folders beneath it.

That goes for the headers that it includes, the functions that it calls, and the Python that it
reaches through cpy/callbacks.h.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the foundation up.
FOLDERS = [
    "base",
    "simd",
    "text",
    "cpy",
    "io",
    "plan",
    "values",
    "engine",
    "formats",
    "compat",
    "module",
]
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
DEFINITION = re.compile(
    r"^(?!.*\bstatic |typedef|TC_INLINE|TC_OUTLINE)\w[^(;=\n]*?\b(tc_\w+)\([^;{]*\{", re.M
)
CALLBACK_ENTRY = re.compile(r'X\((\w+),[\s\\]+"([\w.]+)",')
CALLBACK_USE = re.compile(r"\bTC_CALL(?:BACK)?\((\w+)")
LOOKUP = re.compile(r'\bPyImport_Import\w*|\bstrcmp\([^;]*"tercel\.')
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
# The folder that a Python package belongs to. The others, and a format's, follow from their names.
HOMES = {"tercel._io": "module", "tercel._io.paths": "engine", "tercel.compat": "compat"}


def objection(source: Path, header: Path) -> str | None:
    """Why `source` may not use `header`, if it may not. Both are relative to src."""
    folder, target = source.parts[0], header.parts[0]
    if ".." in header.parts:
        return "name headers from src, not by a relative path"
    if folder != "cpy" and (header.name == "Python.h" or target in ("internal", "cpython")):
        return "only cpy/ includes CPython's headers"
    if target in FOLDERS and FOLDERS.index(target) > FOLDERS.index(folder):
        return f"{target}/ is built on {folder}/"
    if folder == target == "formats" and source.parts[1] != header.parts[1]:
        return "what formats share belongs in the engine"
    return None


def home_of(module: str, root: Path) -> Path:
    """The lowest folder that may call into a Python module."""
    package = ".".join(module.split(".")[:2])
    of_format = Path("formats", package.removeprefix("tercel."))
    if package.startswith("tercel.") and (root / of_format).is_dir():
        return of_format
    return Path(HOMES.get(module) or HOMES.get(package, "cpy"))


def uses(text: str, homes: dict[str, Path]) -> Iterator[tuple[int, str, Path]]:
    """The line, the wording and the place of each thing that a file takes from another."""
    for number, line in enumerate(text.splitlines(), 1):
        if match := INCLUDE.match(line):
            yield number, f"includes {match[1]}", Path(match[1])
        for name in CALLBACK_USE.findall(line) + re.findall(r"\btc_\w+", line):
            if name in homes:
                yield number, f"calls {name}", homes[name]


def problems(root: Path) -> Iterator[str]:
    texts = {
        path.relative_to(root): COMMENT.sub(
            lambda comment: "\n" * comment[0].count("\n"), path.read_text(encoding="utf-8")
        )
        for path in sorted(root.rglob("*.[ch]"))
    }
    if not texts:
        yield f"{root}: no C files"
    homes = {name: source for source, text in texts.items() for name in DEFINITION.findall(text)}
    for name, module in CALLBACK_ENTRY.findall(texts.get(Path("cpy/callbacks.h"), "")):
        homes[name] = home_of(module, root)
    for source, text in texts.items():
        if source.parts[0] not in FOLDERS:
            yield f"{root / source}: its folder is not one of {', '.join(FOLDERS)}"
            continue
        if source != Path("cpy/callbacks.c") and LOOKUP.search(text):
            yield f"{root / source}: looks Python up by name; add it to cpy/callbacks.h"
        for number, use, place in uses(text, homes):
            if reason := objection(source, place):
                yield f"{root / source}:{number}: {use}, but {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1] if sys.argv[1:] else "src"))) or None)
