"""Nested timings, summed by phase and kept as a trace."""

import inspect
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, Self
from unittest.mock import patch

LONGEST_TRACE = 200_000  # spans; later ones are only summed


@dataclass
class Tally:
    """A phase's own time, without that of the phases that it calls."""

    calls: int = 0
    wall_s: float = 0.0
    cpu_s: float = 0.0  # of the calling thread


class Span:
    """Times what is done within it. A tick has dozens, so it does little itself."""

    def __init__(self, watch: "Stopwatch", phase: str, name: str | None) -> None:
        self._watch, self.phase, self._name = watch, phase, name
        self._inner_wall_s = self._inner_cpu_s = 0.0

    def __enter__(self) -> Self:
        self._stack = self._watch.own.stack
        self._stack.append(self)
        self._began_cpu, self._began = time.thread_time(), time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        wall, cpu = time.perf_counter() - self._began, time.thread_time() - self._began_cpu
        watch, stack = self._watch, self._stack
        stack.pop()
        tally = watch.tallies[watch.stage][self.phase]
        tally.calls += 1
        tally.wall_s += wall - self._inner_wall_s
        tally.cpu_s += cpu - self._inner_cpu_s
        if stack:
            stack[-1]._inner_wall_s += wall
            stack[-1]._inner_cpu_s += cpu
        if len(watch.spans) < LONGEST_TRACE or not stack:
            watch.spans.append(
                (self._name or self.phase, self.phase, watch.own.thread, self._began, wall)
            )


class _Open(threading.local):
    """The spans that a thread is within."""

    def __init__(self) -> None:
        self.thread, self.stack = threading.current_thread().name, list[Span]()


class Stopwatch:
    """Times are filed under the `stage` in which they end."""

    def __init__(self, stage: str) -> None:
        self.stage = stage
        self.tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
        self.own = _Open()
        self.spans: list[tuple[str, str, str, float, float]] = []
        self._zero = time.perf_counter()

    def span(self, phase: str, name: str | None = None) -> Span:
        return Span(self, phase, name)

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
        spans = sorted(self.spans, key=lambda span: span[3])
        threads = {name: k for k, name in enumerate(dict.fromkeys(s[2] for s in spans), 1)}
        events: list[dict[str, Any]] = [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": k, "args": {"name": thread}}
            for thread, k in threads.items()
        ]
        for name, phase, thread, began, wall in spans:
            times = {"ts": round((began - self._zero) * 1e6, 3), "dur": round(wall * 1e6, 3)}
            events.append(
                {"ph": "X", "name": name, "cat": phase, "pid": 1, "tid": threads[thread], **times}
            )
        return {"traceEvents": events, "displayTimeUnit": "ms"}

    def _timed(self, method: Callable[..., Any], phase: str) -> Callable[..., Any]:
        @wraps(method)
        def timed(*args: Any, **kwargs: Any) -> Any:
            if (stack := self.own.stack) and stack[-1].phase == phase:  # it counts there already
                return method(*args, **kwargs)
            with Span(self, phase, method.__qualname__):
                return method(*args, **kwargs)

        return timed
