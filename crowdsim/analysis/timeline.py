"""The crowd at any time in a recording, and the times that are worth looking at."""

import functools
from dataclasses import dataclass

import numpy as np

from crowdsim.recording import Frame, InputError, Recording


@dataclass(frozen=True)
class Moment:
    """Everyone on site at one time."""

    time: float  # [s]
    ids: np.ndarray  # (n,), ascending
    xy: np.ndarray  # (n, 2) [m]
    speed: np.ndarray  # (n,); NaN for somebody who is in only one of the two frames [m/s]


class Timeline:
    """Reads a recording between its frames, where people are taken to move straight."""

    def __init__(self, recording: Recording) -> None:
        self._times = recording.times
        self._frame = functools.lru_cache(maxsize=3)(recording.frame)

    def at(self, time: float) -> Moment:
        """The crowd at this time, or at the recording's nearer end."""
        times = self._times
        time = float(np.clip(time, times[0], times[-1]))
        index = int(np.searchsorted(times, time + 1e-6)) - 1
        frame = self._frame(index)
        other = self._frame(index + 1 if index + 1 < len(times) else max(index - 1, 0))
        moving = velocity(frame, other)
        xy = frame.xy + np.nan_to_num(moving) * (time - frame.time)
        return Moment(time, frame.ids, xy, np.sqrt(np.einsum("ij,ij->i", moving, moving)))


def velocity(frame: Frame, other: Frame) -> np.ndarray:
    """Of those in a frame, from an earlier or later one; NaN for anybody not in both [m/s]."""
    if other.time == frame.time or not len(other.ids):
        return np.full_like(frame.xy, np.nan)
    if np.array_equal(frame.ids, other.ids):
        return (other.xy - frame.xy) / (other.time - frame.time)
    slots = np.full(max(frame.ids.max(initial=0), other.ids[-1]) + 1, -1)
    slots[other.ids] = np.arange(len(other.ids))
    slot = slots[frame.ids]
    moving = (other.xy.take(slot, axis=0) - frame.xy) / (other.time - frame.time)
    moving[np.flatnonzero(slot < 0)] = np.nan
    return moving


def busiest_time(recording: Recording, start_s: float, end_s: float) -> float:
    """The frame of this window with most people on site; of several such, the middle one."""
    frames, times = recording.table("frames")[: len(recording)], recording.times
    on_site = frames["entered"].astype(int) - frames["left"]
    on_site[(times < start_s - 1e-6) | (times > end_s + 1e-6)] = -1
    fullest = np.flatnonzero(on_site == on_site.max())
    return float(times[fullest[len(fullest) // 2]])


def stay(recording: Recording, person: int) -> tuple[float, float]:
    """The times of the first and last frames that a person is in."""
    ids, times = recording.table("visitors")["id"], recording.times
    if person not in ids:
        listing = f"`crowdsim export {recording.path} --table visitors` lists the ids"
        raise InputError(f"{recording.path} has no visitor {person}; {listing}")
    events = recording.table("events")
    events = events[events["person"] == person]
    entered = events["time"][events["kind"] == "entered"].min(initial=np.inf)
    left = events["time"][events["kind"] == "left"].min(initial=np.inf)
    # An event at a frame's own time may fall on either side of that frame.
    first, last = np.searchsorted(times, [entered - 1e-6, left - 1e-6]).clip(max=len(times) - 1)
    ends = sorted({first, min(first + 1, last), max(last - 1, first), last})
    present = [index for index in ends if person in recording.frame(index).ids]
    if not present:
        raise InputError(f"visitor {person} came and went between two frames of {recording.path}")
    return float(times[present[0]]), float(times[present[-1]])
