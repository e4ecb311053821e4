"""The programme as it really ran, after the day's cancellations and delays."""

from dataclasses import dataclass, replace

import numpy as np

from crowdsim.recording import Recording


@dataclass(frozen=True)
class Performance:
    """What became of one set. One that never began ends when it starts."""

    stage: str
    act: str
    start_s: float
    end_s: float
    billed_start_s: float
    billed_end_s: float
    cancelled_s: float | None = None  # when it was called off

    @property
    def played(self) -> bool:
        return self.end_s > self.start_s

    @property
    def delay_s(self) -> float:
        return self.start_s - self.billed_start_s


def programme(recording: Recording, known_at: float = np.inf) -> list[Performance]:
    """Every set, in the order of `header.sets`, with the changes announced by `known_at`."""
    changes = recording.table("events", end_s=known_at, kind=["cancelled", "delayed"])
    return changed(recording, changes)


def changed(recording: Recording, changes: np.ndarray) -> list[Performance]:
    """The billed sets after these `cancelled` and `delayed` rows of the table `events`."""
    sets = [
        Performance(s.stage, s.act, s.start_s, s.end_s, s.start_s, s.end_s)
        for s in recording.header.sets
    ]
    changes = changes[np.argsort(changes["time"], kind="stable")]
    for time, kind, index, seconds in changes[["time", "kind", "set", "seconds"]].tolist():
        if index < 0 or (was := sets[index]).cancelled_s is not None:
            continue
        if kind == "cancelled":
            # What was called off before a run began mid-programme is dated to its first frame.
            seen = time > recording.header.first_step * recording.header.step_s + 1e-6
            end_s = min(max(time, was.start_s), was.end_s) if seen else was.start_s
            sets[index] = replace(was, end_s=end_s, cancelled_s=time)
        else:
            sets[index] = replace(was, start_s=was.start_s + seconds, end_s=was.end_s + seconds)
    return sets
