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
C_FOLDERS = ["src", "bench", "fuzz", "tests"]


def tidy_commands(build: Path) -> list[Command]:
    """One run for each file, and for each instruction set where the file is a kernel."""
    commands = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = (build / entry["file"]).resolve()
        flags = [
            word
            for word in shlex.split(entry["command"])
            if word.startswith(("-I", "-isystem", "-D", "-m", "-std")) and word != "-DNDEBUG"
        ]
        is_vector = any(flag.startswith("-DTC_ISA=") and "portable" not in flag for flag in flags)
        # The engine is the same for every set, and JSON uses all of the vector code in headers.
        repeats_engine = is_vector and "formats" in source.parts and "json" not in source.parts
        if source.is_relative_to(Path("src").resolve()) and not repeats_engine:
            options = ["--quiet", f"--extra-arg=-working-directory={build}"]
            options += ["--checks=-clang-analyzer-*"] * is_vector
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
        "stubtest": [
            [python, "-m", "mypy.stubtest", "tercel", "--allowlist", "tools/stubtest-allowlist.txt"]
        ],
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
