"""Frames and their rows, gathered until they are stored together."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from crowdsim.recording.positions import Encoder
from crowdsim.recording.store import Store
from crowdsim.recording.tables import Totals, pack_rows

# A batch is stored at whichever limit comes first. It is what a kill can lose.
BATCH_FRAMES = 256
BATCH_PEOPLE = 4_000_000  # summed over its frames
BATCH_WALL_S = 2.0

Rows = list[tuple[str, np.ndarray]]  # by the name of their dataset


@dataclass
class Entry:
    """One frame."""

    step: int
    totals: Totals
    people: tuple[np.ndarray, ...]  # for `Encoder.encode`; dropped once it has them
    block: bytes = b""
    key: bool = False


class Batch:
    def __init__(self, encoder: Encoder | None) -> None:
        """`encoder` is that of the batch before."""
        self.rows: Rows = []
        self.frames: list[Entry] = []
        self.people = self.encoded = 0
        self.encoder = encoder

    @property
    def is_full(self) -> bool:
        return len(self.frames) >= BATCH_FRAMES or self.people >= BATCH_PEOPLE

    def encode(self) -> None:
        """If Ctrl-C cuts this short, the next call does those frames again, from a key frame."""
        encoder, self.encoder = self.encoder or Encoder(), None
        waiting = self.frames[self.encoded :]
        for frame in waiting:
            frame.block, frame.key = encoder.encode(*frame.people)
        self.encoded = len(self.frames)
        self.encoder = encoder
        for frame in waiting:
            frame.people = ()

    def store(self, store: Store) -> None:
        parts = defaultdict(list)
        for name, rows in self.rows:
            parts[name].append(rows)
        # As bytes: NumPy would compare the columns of every part with those of the first.
        batch = {
            name: np.frombuffer(b"".join(rows.view(np.uint8).data for rows in own), own[0].dtype)
            for name, own in parts.items()
        }
        if frames := self.frames:
            sizes = np.array([len(frame.block) for frame in frames])
            columns = {
                "step": [frame.step for frame in frames],
                "offset": store.count("positions") + sizes.cumsum() - sizes,
                "size": sizes,
                "key": [frame.key for frame in frames],
                **{name: [getattr(f.totals, name) for f in frames] for name in Totals._fields},
            }
            batch["positions"] = np.frombuffer(b"".join(frame.block for frame in frames), np.uint8)
            batch["frames"] = pack_rows("frames", columns)
        if batch:
            store.append(batch)
