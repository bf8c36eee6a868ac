"""Check that each folder under src includes only from itself and the folders beneath it."""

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


def objection(source: Path, header: Path) -> str | None:
    """Why `source` may not include `header`, if it may not. Both are relative to src."""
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


def problems(root: Path) -> Iterator[str]:
    sources = sorted(root.rglob("*.[ch]"))
    if not sources:
        yield f"{root}: no C files"
    for path in sources:
        source = path.relative_to(root)
        if source.parts[0] not in FOLDERS:
            yield f"{path}: its folder is not one of {', '.join(FOLDERS)}"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if (match := INCLUDE.match(line)) and (reason := objection(source, Path(match[1]))):
                yield f"{path}:{number}: includes {match[1]}, but {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1] if sys.argv[1:] else "src"))) or None)
