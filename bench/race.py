"""Times libraries against each other in one process, taking turns, and prints the ratios."""

import argparse
import gc
import platform
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import tercel

# The name of a runner that is no rival, but shows the least that the work could take.
FLOOR = "floor"
WARM_UP_ROUNDS = 2


@dataclass
class Choices:
    """What the command line asks of every suite."""

    rounds: int = 9
    cpu_time: bool = False
    cases: Sequence[str] = ()
    tasks: Sequence[str] = ()


choices = Choices()


def parse_choices(parser: argparse.ArgumentParser, tasks: Sequence[str]) -> argparse.Namespace:
    """Parses the command line, with the options that narrow or shorten a run."""
    add = parser.add_argument
    add("--case", action="append", default=[], help="just the documents with this in their names")
    add("--task", action="append", default=[], choices=tasks, help="just this task")
    add("--seconds", type=float, default=0.3, help="for each race, at least")
    add("--rounds", type=int, default=choices.rounds, help="for each race, at least")
    add("--cpu-time", action="store_true", help="for a busy machine: leave out time spent waiting")
    args = parser.parse_args()
    choices.cpu_time = args.cpu_time
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    choices.rounds, choices.cases, choices.tasks = args.rounds, args.case, args.task
    return args


def wanted(case: str = "", task: str = "") -> bool:
    return all(
        not name or not parts or any(part in name for part in parts)
        for name, parts in ((case, choices.cases), (task, choices.tasks))
    )


@dataclass
class Runner:
    """`call` is timed on each input in turn. `inputs` runs before every round, and is not timed."""

    call: Callable[[Any], object]
    inputs: Callable[[], Sequence[Any]]
    # It is shown for scale, and stops after three rounds rather than use up the race's time.
    slow: bool = False

    def run(self, inputs: Sequence[Any]) -> None:
        # From CPython 3.12 the collector runs only between bytecodes, so a loop in C that dropped
        # each result would leave out its share of the time.
        call = self.call
        for each in inputs:
            call(each)

    def time_round(self) -> float:
        inputs = self.inputs()
        gc.collect(0)
        clock = time.process_time_ns if choices.cpu_time else time.perf_counter_ns
        start = clock()
        self.run(inputs)
        return (clock() - start) / 1e9


def take_turns(
    timers: Mapping[str, Callable[[], float]], seconds: float, slow: Sequence[str] = ()
) -> dict[str, float]:
    """The median of what each timer returns."""
    times: dict[str, list[float]] = {name: [] for name in timers}
    names = list(timers)
    deadline = time.perf_counter() + seconds
    rounds = 0
    while names and (rounds < WARM_UP_ROUNDS + choices.rounds or time.perf_counter() < deadline):
        # Whoever runs first, or after a given other, finds the caches in a different state.
        turn = rounds // 2 % len(names)
        for name in (names[turn:] + names[:turn])[:: 1 if rounds % 2 else -1]:
            times[name].append(timers[name]())
        rounds += 1
        if rounds == WARM_UP_ROUNDS + 3:
            names = [name for name in names if name not in slow]
    return {name: statistics.median(each[WARM_UP_ROUNDS:]) for name, each in times.items()}


def race(runners: Mapping[str, Runner], seconds: float = 1.0) -> dict[str, float]:
    """Each runner's median seconds for a round, with freeing its results and the collector on."""
    timers = {name: runner.time_round for name, runner in runners.items()}
    return take_turns(timers, seconds, [name for name, runner in runners.items() if runner.slow])


def duration(seconds: float) -> str:
    for unit, size in (("ms", 1e-3), ("us", 1e-6)):
        if seconds >= 10 * size:
            return f"{seconds / size:.{1 if seconds < 100 * size else 0}f} {unit}"
    return f"{seconds / 1e-9:.0f} ns"


def print_row(case: str, cells: Iterable[str], width: int = 22) -> None:
    print(f"{case:<{width}}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


@dataclass
class Table:
    """Prints a row for each race, with the fastest rival's time over each of ours."""

    title: str
    ours: Sequence[str] = ("tercel",)
    _ratios: dict[str, list[float]] = field(default_factory=dict)

    def add(self, case: str, times: Mapping[str, float], calls: int = 1) -> None:
        rated = [*self.ours, *([FLOOR] if FLOOR in times else [])]
        if not self._ratios:
            print(f"\n{self.title}")
            print_row("", [*times, *(f"x {name}" for name in rated)])
        rival = min(seconds for name, seconds in times.items() if name not in rated)
        cells = [duration(seconds / calls) for seconds in times.values()]
        for name in rated:
            self._ratios.setdefault(name, []).append(rival / times[name])
            cells.append(f"{rival / times[name]:.2f}")
        print_row(case, cells)
        results.setdefault(self.title, {})[case] = dict(times)

    def summarize(self) -> None:
        for name, ratios in self._ratios.items():
            mean = statistics.geometric_mean(ratios)
            print(f"{name}: {mean:.2f}x (geometric mean), lowest {min(ratios):.2f}x", flush=True)


# Every time that a table has printed, by its title, the case and the runner.
results: dict[str, dict[str, dict[str, float]]] = {}


def describe_setup(packages: Iterable[str]) -> None:
    info = tercel.build_info()
    print(f"CPython {platform.python_version()} on {platform.machine()}; tercel {info}")
    versions = {each.name.lower(): each.version for each in metadata.distributions()}
    print(", ".join(f"{name} {versions.get(name, 'absent')}" for name in packages))
