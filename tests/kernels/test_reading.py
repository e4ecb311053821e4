import numpy as np
import pytest

from crowdsim.kernels import device
from crowdsim.kernels.layout import Motion, State, Status
from crowdsim.kernels.machinery import tables
from crowdsim.kernels.reading import PackedReader, Reader

IDS, ORIGIN = 20_000, np.zeros(2)


@pytest.fixture(autouse=True)
def started():
    device.start()


def any_rows(random, ids):
    """With numbers of every length and sign."""
    bits = random.integers(-(2**31), 2**31, (len(ids), Motion.COUNT + State.COUNT), np.int32)
    bits >>= random.integers(0, 32, bits.shape)
    motion, state = bits[:, : Motion.COUNT].copy().view(np.float32), bits[:, Motion.COUNT :].copy()
    motion[~(np.abs(motion) < 1e30)] = -0.5
    state[:, State.ID], state[:, State.STATUS] = ids, random.integers(0, 8, len(ids))
    return motion, state


def test_a_packed_reading_is_the_plain_one_bit_for_bit():
    random = np.random.default_rng(0)
    known = {"since": np.arange(100), "density": np.full(100, 2.5)}
    readers = Reader(ORIGIN, IDS, known), PackedReader(ORIGIN, IDS, known)
    ids = random.permutation(IDS)[:600]
    motion, state = any_rows(random, ids)
    for _ in range(4):
        for table, new in zip((motion, state), any_rows(random, ids), strict=True):
            np.copyto(table, new, where=random.random(table.shape) < 0.3)
        people = tables.upload(motion), tables.upload(state)
        newcomers, busy = any_rows(random, ids[:50]), []
        for reader in readers:
            reader.show(ids[:50], *newcomers)
            busy.append(reader.read(*people, 500, 0, 7))

        sleeps = state[:500, State.STATUS] == Status.ASLEEP
        assert busy == [500 - (sleeps & (state[:500, State.DOZED_AT] < 7)).sum()] * 2
        awake = np.flatnonzero(~sleeps)
        assert (readers[1].reading.since[ids[awake]] == state[awake, State.SINCE]).all()
        for name, plain in readers[0].arrays.items():
            assert readers[1].arrays[name].tobytes() == plain.tobytes(), name


@pytest.mark.parametrize("kind", [Reader, PackedReader])
def test_a_position_that_is_not_finite_is_an_error(kind):
    motion = Motion.rows(2, {Motion.POSITION: [[1, 1], [np.nan, 1]]})
    state = State.rows(2, {State.ID: [0, 4], State.STATUS: Status.WALKING})

    with pytest.raises(FloatingPointError, match="person 4"):
        kind(ORIGIN, 5, {}).read(tables.upload(motion), tables.upload(state), 2, 0, 0)
