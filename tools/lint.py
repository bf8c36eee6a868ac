"""Run the linters, or just those named, and fail if any does. `make lint` calls this.

Usage: python tools/lint.py BUILD_DIR [LINTER...]
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Command = list[str]
SOURCES = Path("src").resolve()
C_FOLDERS = ["src", "bench", "fuzz", "tests"]
STUBTEST_OPTIONS = ["--allowlist=tools/stubtest-allowlist.txt", "--mypy-config-file=pyproject.toml"]


def tidy_commands(build: Path) -> list[Command]:
    """One run for each file, and for each instruction set where the file has code of that set."""
    commands, seen = [], set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = (build / entry["file"]).resolve()
        flags = [
            word
            for word in shlex.split(entry["command"])
            if word.startswith(("-I", "-isystem", "-D", "-m", "-std")) and word != "-DNDEBUG"
        ]
        is_wide = "-mavx2" in flags
        # The engine is the same for every set, and JSON uses all of the vector code in headers.
        repeats_engine = is_wide and "formats" in source.parts and "json" not in source.parts
        if source.suffix != ".c" or not source.is_relative_to(SOURCES) or repeats_engine:
            continue
        options = ["--quiet", f"--extra-arg=-working-directory={build}"]
        # The analyzer is slow, so it sees each file once, in its plainest form.
        options += ["--checks=-clang-analyzer-*"] * (source in seen)
        seen.add(source)
        commands.append(["clang-tidy", *options, str(source), "--", *flags])
    return commands


def linters(build: Path) -> dict[str, list[Command]]:
    python = sys.executable
    c_files = sorted(str(path) for top in C_FOLDERS for path in Path(top).rglob("*.[ch]"))
    return {
        "ruff": [["ruff", "check", "--quiet"], ["ruff", "format", "--check", "--quiet"]],
        "clang-format": [["clang-format", "--dry-run", "--Werror", *c_files]],
        "layers": [[python, "tools/check_layers.py"]],
        "mypy": [[python, "-m", "mypy"]],
        "stubtest": [[python, "-m", "mypy.stubtest", "tercel", *STUBTEST_OPTIONS]],
        "clang-tidy": tidy_commands(build),
    }


def passes(command: Command) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        print(done.stdout, end="", flush=True)
    return done.returncode == 0


def main() -> None:
    known = linters(Path(sys.argv[1]).resolve())
    names = sys.argv[2:] or list(known)
    if unknown := set(names) - set(known):
        sys.exit(f"no linter named {', '.join(unknown)}; choose from {', '.join(known)}")
    failed = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name in names:
            results = list(pool.map(passes, known[name]))
            if not results or not all(results):
                failed.append(name)
            print(f"{name}: {'FAILED' if name in failed else 'ok'}", flush=True)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
