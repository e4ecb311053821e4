"""Nested timings, summed by phase and kept as a trace."""

import inspect
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any
from unittest.mock import patch

LONGEST_TRACE = 200_000  # spans; later ones are only summed


@dataclass
class Tally:
    """A phase's own time, without that of the phases that it calls."""

    calls: int = 0
    wall_s: float = 0.0
    cpu_s: float = 0.0  # of the calling thread


@dataclass
class Span:
    phase: str
    inner_wall_s: float = 0.0
    inner_cpu_s: float = 0.0


class Stopwatch:
    """Times are filed under the `stage` in which they end."""

    def __init__(self, stage: str) -> None:
        self.stage = stage
        self.tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
        self._open: dict[str, list[Span]] = defaultdict(list)  # by thread
        self._spans: list[tuple[str, str, str, float, float]] = []
        self._zero = time.perf_counter()

    @contextmanager
    def span(self, phase: str, name: str | None = None) -> Iterator[Span]:
        thread, span = threading.current_thread().name, Span(phase)
        stack = self._open[thread]
        stack.append(span)
        began, began_cpu = time.perf_counter(), time.thread_time()
        try:
            yield span
        finally:
            wall, cpu = time.perf_counter() - began, time.thread_time() - began_cpu
            stack.pop()
            tally = self.tallies[self.stage][span.phase]
            tally.calls += 1
            tally.wall_s += wall - span.inner_wall_s
            tally.cpu_s += cpu - span.inner_cpu_s
            if stack:
                stack[-1].inner_wall_s += wall
                stack[-1].inner_cpu_s += cpu
            if len(self._spans) < LONGEST_TRACE or not stack:
                self._spans.append((name or phase, span.phase, thread, began - self._zero, wall))

    @contextmanager
    def watch(self, kind: type, phase: str, only: str | None = None) -> Iterator[None]:
        """Time every public method that a class defines, or `only` one."""
        with ExitStack() as patches:
            for name, method in list(vars(kind).items()):
                if inspect.isfunction(method) and not name.startswith("_") and only in (None, name):
                    patches.enter_context(patch.object(kind, name, self._timed(method, phase)))
            yield

    def trace(self) -> dict[str, Any]:
        """In the Trace Event format, which ui.perfetto.dev opens."""
        threads = {thread: k for k, thread in enumerate(self._open, 1)}
        events: list[dict[str, Any]] = [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": k, "args": {"name": thread}}
            for thread, k in threads.items()
        ]
        for name, phase, thread, began, wall in sorted(self._spans, key=lambda span: span[3]):
            times = {"ts": round(began * 1e6, 3), "dur": round(wall * 1e6, 3)}
            events.append(
                {"ph": "X", "name": name, "cat": phase, "pid": 1, "tid": threads[thread], **times}
            )
        return {"traceEvents": events, "displayTimeUnit": "ms"}

    def _timed(self, method: Callable[..., Any], phase: str) -> Callable[..., Any]:
        @wraps(method)
        def timed(*args: Any, **kwargs: Any) -> Any:
            with self.span(phase, method.__qualname__):
                return method(*args, **kwargs)

        return timed
