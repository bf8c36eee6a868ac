"""Running a function over a stream of items on several threads, with the results in order."""

from __future__ import annotations

import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# A helper that has nothing to do for this many seconds ends. So a reader that lies unused holds no
# thread, and keeps no interpreter from exiting.
_PATIENCE = 0.05
# Beyond this the one thread that reads the source cannot keep up, and more only cost memory.
_MOST_BY_DEFAULT = 16


def thread_count(threads: int | None) -> int:
    if threads is not None:
        if operator.index(threads) < 1:
            raise ValueError(f"`threads` must be positive, got {threads}")
        return operator.index(threads)
    if hasattr(os, "process_cpu_count"):
        usable = os.process_cpu_count()
    else:
        usable = (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        )
    return min(usable or 1, _MOST_BY_DEFAULT)


class _Job:
    def __init__(self, function: Callable[[Any], Any], item: Any) -> None:
        self.function, self.item = function, item
        self.result: Any = None
        self.error: Exception | None = None
        self.is_done = False
        self.running = threading.Lock()
        self.running.acquire()

    def run(self) -> None:
        try:
            self.result = self.function(self.item)
        except Exception as error:
            self.error = error
        finally:
            self.is_done = True
            self.running.release()


def _help(queue: SimpleQueue[_Job | None]) -> None:
    with suppress(Empty):
        while job := queue.get(timeout=_PATIENCE):
            job.run()
            del job


class _Crew:
    """Helpers, and the jobs that are under way. The thread that waits for a result works too, so
    nothing depends on a helper that has ended, could not start, or was left behind by a fork."""

    def __init__(self, helpers: int) -> None:
        self._most = helpers
        self.jobs: deque[_Job] = deque()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._process = os.getpid()
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()
        self._helpers: list[threading.Thread] = []
        for index, job in enumerate(list(self.jobs)):
            if not job.is_done:
                self.jobs[index] = _Job(job.function, job.item)
                self._queue.put(self.jobs[index])

    def _notice_fork(self) -> None:
        if self._process != os.getpid():
            self._start_afresh()

    def add(self, job: _Job) -> None:
        self._notice_fork()
        self.jobs.append(job)
        self._queue.put(job)
        self._helpers = [helper for helper in self._helpers if helper.is_alive()]
        if len(self._helpers) < min(self._most, len(self.jobs) - 1):
            helper = threading.Thread(target=_help, args=(self._queue,), name="tercel")
            with suppress(RuntimeError):
                helper.start()
                self._helpers.append(helper)

    def next_result(self) -> Any:
        self._notice_fork()
        first = self.jobs.popleft()
        with suppress(Empty):
            while not first.is_done and (job := self._queue.get_nowait()):
                job.run()
        first.running.acquire()
        if first.error:
            raise first.error
        return first.result

    def dismiss(self) -> None:
        self.jobs.clear()
        self._notice_fork()
        with suppress(Empty):
            while True:
                self._queue.get_nowait()
        for _ in self._helpers:
            self._queue.put(None)
        # The collector may close a reader on any thread, a helper's too.
        if threading.current_thread() not in self._helpers:
            for helper in self._helpers:
                helper.join()


def map_in_order(
    function: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> Generator[_Result, None, None]:
    """Like `map`, a few items ahead. An error from `items` comes after the results before it."""
    if threads == 1:
        yield from map(function, items)
        return
    crew, iterator = _Crew(threads - 1), iter(items)
    failure = None
    try:
        while True:
            try:
                crew.add(_Job(function, next(iterator)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            while crew.jobs and (len(crew.jobs) > 2 * threads or crew.jobs[0].is_done):
                yield crew.next_result()
        while crew.jobs:
            yield crew.next_result()
    finally:
        crew.dismiss()
    if failure:
        raise failure
