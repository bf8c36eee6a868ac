"""Builds the fuzzers under ASan and UBSan, runs each for a while, and prints their executions."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAMES = [
    "json",
    "msgpack",
    "cbor",
    "bson",
    "bon8",
    "tags",
    "tables",
    "encoders",
    "drop-in",
    "kernels",
]
MESON_OPTIONS = [
    "-Dfuzzers=libfuzzer",
    "-Db_sanitize=address,undefined",
    "-Db_lundef=false",
    "-Db_ndebug=false",
    "-Doptimization=1",
    "-Dc_args=-DTC_FUZZING -gline-tables-only -fsanitize=fuzzer-no-link -fno-sanitize-recover=all"
    # With inlining forced, the build takes several times as long.
    " -Dalways_inline=unused"
    # clang 14 passes a struct by value from a temporary of its own that it has marked as dead.
    " -fno-sanitize-address-use-after-scope -Qunused-arguments",
]

# The other fuzzers make their own seeds.
KERNEL_SEEDS = [
    *(text * 40 for text in ('a"\\\n', "aé", "a€ж", "a😀", " \t", "YWJj")),
    *(f"{number},{' ' * 50}" for number in (-12345678901234567, 0.1 + 0.2, 2**64, "1.5e-308")),
    *("2024-02-29T01:02:03.456+05:30", "2024-02-29", "23:59:59.9999999Z", "-P1DT2H3M4.5S"),
    *("c9eebb2c-f2d4-4649-93cf-0b2a2ed4f6b1", "C9EEBB2CF2D4464993CF0B2A2ED4F6B1"),
]


def build(folder: Path, more_options: list[str]) -> None:
    stamp, options = folder / "options.txt", "\n".join(MESON_OPTIONS)
    if not stamp.exists() or stamp.read_text() != options:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "python.ini").write_text(f"[binaries]\npython = '{sys.executable}'\n")
        subprocess.run(
            [
                *("meson", "setup", folder, ROOT, f"--native-file={folder / 'python.ini'}"),
                *(["--reconfigure"] if (folder / "build.ninja").exists() else []),
                *MESON_OPTIONS,
                *more_options,
            ],
            env={"CC": "clang", **os.environ},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        stamp.write_text(options)
    subprocess.run(["ninja", "-C", folder, "--quiet", "fuzz/driver", "fuzz/kernels"], check=True)


def environment(name: str, traced_frames: int = 0) -> dict[str, str]:
    """The driver is an interpreter of its own, which must find what this one has installed.

    Recording where each block was allocated is slow, so only a replay does it.
    """
    places = [ROOT / "fuzz", ROOT / "python", ROOT / "tests", *sys.path]
    return {
        **os.environ,
        "TERCEL_FUZZER": name,
        "PYTHONHOME": sys.base_prefix,
        "PYTHONPATH": os.pathsep.join(map(str, places)),
        "PYTHONMALLOC": "malloc",
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
        # CPython frees little at exit, so leaks are left to the tests.
        "ASAN_OPTIONS": "detect_leaks=0:handle_abort=1:quarantine_size_mb=32"
        f":allocator_release_to_os_interval_ms=-1:malloc_context_size={traced_frames}",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }


def program(built: Path, name: str) -> Path:
    return built / "fuzz" / ("kernels" if name == "kernels" else "driver")


def fuzz(built: Path, work: Path, name: str, seconds: int, seed: int) -> bool:
    if name == "tables" and not find_spec("pyarrow"):
        print(f"{name:<9}skipped, since pyarrow is not installed", flush=True)
        return True
    corpus, seeds, finds = folders = [work / part / name for part in ("corpus", "seeds", "finds")]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(KERNEL_SEEDS if name == "kernels" else ()):
        (seeds / str(number)).write_bytes(text.encode())
    log = work / f"{name}.log"
    limits = ["-max_len=4096", "-timeout=60", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]
    with log.open("w") as output:
        status = subprocess.call(
            [
                *(program(built, name), f"-max_total_time={seconds}", f"-seed={seed}", *limits),
                *(
                    "-entropic=0",
                    "-detect_leaks=0",
                    "-purge_allocator_interval=-1",
                    "-print_final_stats=1",
                    "-print_funcs=0",
                    f"-artifact_prefix={finds}/",
                ),
                *(corpus, seeds),
            ],
            env={**environment(name), "TERCEL_FUZZ_SEEDS": str(seeds)},
            stdout=output,
            stderr=output,
        )
    text = log.read_text(errors="replace")
    executions = int((re.findall(r"number_of_executed_units: (\d+)", text) or [0])[-1])
    edges = int((re.findall(r" cov: (\d+)", text) or [0])[-1])
    passed = status == 0 and executions > 0
    report = "" if passed else re.split(r"(?m)^#\d+\t.*\n", text)[-1][-20_000:]
    verdict = "nothing found" if passed else f"FAILED: see {log}"
    print(f"{report}{name:<9}{executions:>12,} executions{edges:>8,} edges  {verdict}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
    parser.add_argument("--seconds", type=int, default=60, help="for each fuzzer")
    parser.add_argument("--seed", type=int, default=0, help="to repeat a run; 0 picks one")
    parser.add_argument("--jobs", type=int, default=1, help="how many fuzzers run at once")
    parser.add_argument("--work", type=Path, default=ROOT / "build/fuzz", help="for all output")
    parser.add_argument("--meson", action="append", default=[], help="an option for a new build")
    parser.add_argument("--replay", type=Path, help="run one fuzzer on this input alone")
    args = parser.parse_args()
    if set(args.names) - set(NAMES) or (args.replay and len(args.names) != 1):
        parser.error(f"the fuzzers are {', '.join(NAMES)}; --replay takes one of them")
    built = args.work.resolve() / "core"
    build(built, args.meson)
    if args.replay:
        (name,) = args.names
        sys.exit(
            subprocess.call([program(built, name), args.replay], env=environment(name, 30)) != 0
        )
    with ThreadPoolExecutor(args.jobs) as pool:
        run = partial(fuzz, built, args.work, seconds=args.seconds, seed=args.seed)
        runs = pool.map(run, args.names or NAMES)
        sys.exit(not all(list(runs)))


if __name__ == "__main__":
    main()
