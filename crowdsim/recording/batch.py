"""Frames and their rows, gathered until they are stored together."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from crowdsim.recording.positions import Encoder, People
from crowdsim.recording.store import Store
from crowdsim.recording.tables import Totals, pack_rows

# A batch is stored at whichever limit comes first. It is what a kill can lose.
BATCH_FRAMES = 256
BATCH_IDS = 1_600_000  # summed over its frames, which hold nine bytes for each
BATCH_WALL_S = 2.0

Rows = list[tuple[str, np.ndarray]]  # by the name of their dataset


class Entry(NamedTuple):
    """One frame."""

    step: int
    totals: Totals
    people: People
    shift: np.ndarray  # of its positions, from the recording's origin; the same for all [m]


class Batch:
    def __init__(self) -> None:
        self.rows: Rows = []
        self.frames: list[Entry] = []
        self.ids = 0

    @property
    def is_full(self) -> bool:
        return len(self.frames) >= BATCH_FRAMES or self.ids >= BATCH_IDS

    def store(self, store: Store, encoder: Encoder) -> None:
        """`encoder` is that of the batch before."""
        parts = defaultdict(list)
        for name, rows in self.rows:
            parts[name].append(rows)
        # As bytes: NumPy would compare the columns of every part with those of the first.
        batch = {
            name: np.frombuffer(b"".join(rows.view(np.uint8).data for rows in own), own[0].dtype)
            for name, own in parts.items()
        }
        if frames := self.frames:
            blocks = encoder.encode([frame.people for frame in frames], frames[0].shift)
            sizes = np.array([len(block.data) for block in blocks])
            columns = {
                "step": [frame.step for frame in frames],
                "offset": store.count("positions") + sizes.cumsum() - sizes,
                "size": sizes,
                "key": [block.key for block in blocks],
                **{name: [getattr(f.totals, name) for f in frames] for name in Totals._fields},
            }
            batch["positions"] = np.frombuffer(b"".join(block.data for block in blocks), np.uint8)
            batch["frames"] = pack_rows("frames", columns)
        if batch:
            store.append(batch)
