"""Count the instructions that the text kernels take on AArch64, NEON against portable.

Times under qemu mean nothing, but its trace is exact. Fails unless NEON takes fewer in every case.

Usage: tools/cross.sh aarch64 counts [COMPILER...]
"""

import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ["bench/kernel_counts.c", "src/text/utf8_decode.c", "src/text/utf8_encode.c"]
# Those of a release build that bear on the code.
FLAGS = ["-std=c11", "-O3", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing"]
FLAGS += ["-fno-tree-slp-vectorize", "-Wall", "-Wextra", "-Werror", "-Isrc", "-static"]
# qemu 8.1 renamed this setting.
ONE_AT_A_TIME = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}
CALIBRATION = range(1000, 1010)

Counts = dict[tuple[str, str], float]


def count(compiler: list[str], isa: str, tables: Path) -> Counts:
    """The instructions for each character or number, by input and task."""
    program = tables.with_name(isa)
    defines = [f"-DTC_ISA={isa}", f"-DTC_ISA_{isa.upper()}"]
    command = [*compiler, *FLAGS, *defines, *SOURCES, str(tables), "-o", str(program)]
    subprocess.run(command, cwd=ROOT, check=True)

    trace = tables.with_name(f"{isa}.trace")
    cases = subprocess.check_output(
        ["qemu-aarch64", "-d", "exec,nochain", "-D", trace, program],
        env=os.environ | ONE_AT_A_TIME,
        text=True,
    )
    # Each line is one instruction, and ends with the name of its function.
    with trace.open("rb") as lines:
        stretches = itertools.groupby(lines, lambda line: line.endswith(b" mark\n"))
        sizes = [sum(1 for _ in stretch) for is_mark, stretch in stretches if not is_mark]
    known, *totals = sizes[1::2]
    if known not in CALIBRATION:
        sys.exit(f"qemu traced {known} instructions where there are {CALIBRATION.start}")
    fields = (line.split("\t") for line in cases.splitlines())
    return {
        (name, task): total / int(items)
        for (name, task, items), total in zip(fields, totals, strict=True)
    }


def main() -> None:
    compiler = sys.argv[1:] or ["aarch64-linux-gnu-gcc"]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        tables = Path(folder, "tables.c")
        subprocess.run([sys.executable, ROOT / "tools/make_tables.py", tables], check=True)
        neon, portable = pool.map(lambda isa: count(compiler, isa, tables), ["neon", "portable"])

    print("Instructions for each character or number: NEON / portable = ratio")
    heading = None
    for name, group in itertools.groupby(neon, lambda case: case[0]):
        cases = list(group)
        if heading != (heading := "".join(f"{task:>23}" for _, task in cases)):
            print(f"\n{'':26}{heading}")
        cells = (f"{neon[c]:9.1f} /{portable[c]:5.1f} = {neon[c] / portable[c]:.2f}" for c in cases)
        print(f"{name:26}{''.join(cells)}")
    if losses := [": ".join(case) for case in neon if neon[case] >= portable[case]]:
        sys.exit("\nNEON takes no fewer for\n  " + "\n  ".join(losses))


if __name__ == "__main__":
    main()
