"""Synthetic recordings, for testing whatever reads one."""

from datetime import datetime
from weakref import WeakKeyDictionary

import numpy as np
from shapely import LineString, MultiLineString, Point, box
from shapely.affinity import translate

from crowdsim.recording import Billing, Clock, Header, Recorder, Shape, SiteMap, Totals

START = datetime(2027, 7, 10, 21, 0)
GATE, EXIT, STAGE, BAR = 1, 2, 3, 4  # indices into small_site().shapes


_ids_known = WeakKeyDictionary()  # to each recorder; they never get fewer


def add_frame(recorder, step, ids, xy, totals):
    """Record a frame of these people, at these positions."""
    known = _ids_known[recorder] = max(_ids_known.get(recorder, 0), np.max(ids, initial=-1) + 1)
    on_site, everyone = np.zeros(known, bool), np.zeros((known, 2))
    on_site[ids], everyone[ids] = True, xy
    recorder.add_frame(step, on_site, everyone, np.zeros(2), totals)


def small_site(shift=(0.0, 0.0)):
    """40 x 20 m of ground, with its south-west corner at `shift`."""
    ground, hut, fence = box(0, 0, 40, 20), box(30, 2, 34, 5), LineString([(10, 14), (10, 20)])
    shapes = [
        ("ground", "field", ground, None),
        ("gate", "west gate", LineString([(0, 8), (0, 12)]), None),
        ("exit", "east exit", LineString([(40, 8), (40, 12)]), None),
        ("stage", "Main", box(16, 17, 24, 20), 180.0),
        ("bar", "Bar", Point(5, 2), None),
        ("obstacle", "", hut, None),
        ("fence", "", fence, None),
    ]
    return SiteMap(
        walkable=translate(ground - hut - shapes[STAGE][2], *shift),
        walls=translate(MultiLineString([fence]), *shift),
        shapes=tuple(Shape(k, name, translate(g, *shift), facing) for k, name, g, facing in shapes),
        crs=None,
    )


def make_header(frames=61, *, step_s=0.1, steps_per_frame=10, first_step=0, start=START, **fields):
    """A header for that many frames, a second apart by default. `fields` replace any others."""
    last_step = first_step + max(frames - 1, 0) * steps_per_frame
    defaults = {
        "name": "Small site",
        "settings": {},
        "site": small_site(),
        "sets": (Billing("Main", "The Openers", 0.0, last_step * step_s),),
        "clock": Clock(start, last_step * step_s),
        "seed": 1,
        "device": "cpu",
        "step_s": step_s,
        "steps_per_frame": steps_per_frame,
        "first_step": first_step,
        "last_step": last_step,
    }
    return Header(**defaults | fields)


def write_recording(
    path, tracks, *, complete=True, rows=(), waiting_outside=0, temperament=-1, **header_fields
):
    """Record `tracks[frame, person] = (x, y)`, and return the path. NaN means not on site.

    Ids are the indices. People in the first frame are placed there, later ones come by the gate,
    and all leave by the exit. `rows` are further `(table, columns)` pairs. Other keywords go to
    `make_header`.
    """
    tracks = np.asarray(tracks, float)
    header = make_header(len(tracks), **header_fields)
    before = np.empty(0, np.int32)
    entered = left = agent_steps = 0
    recorder = Recorder(path, header)
    for index, xy in enumerate(tracks):
        step = header.first_step + index * header.steps_per_frame
        ids = np.flatnonzero(~np.isnan(xy[:, 0]))
        come, gone = np.setdiff1d(ids, before), np.setdiff1d(before, ids)
        recorder.add_rows(
            "visitors", id=come, group=come // 2, speed=1.34, radius=0.17, temperament=temperament
        )
        for kind, who, place, where in [
            ("entered", come, GATE if index else -1, xy[come]),
            ("left", gone, EXIT, tracks[index - 1, gone]),
        ]:
            x, y = where.T
            time = step * header.step_s
            place = place if place < len(header.site.shapes) else -1
            recorder.add_rows("events", time=time, kind=kind, person=who, place=place, x=x, y=y)
        if index == len(tracks) - 1:
            for table, columns in rows:
                recorder.add_rows(table, **columns)
        entered, left = entered + len(come), left + len(gone)
        agent_steps += len(before) * header.steps_per_frame
        totals = Totals(entered, left, agent_steps, index / 100, waiting_outside)
        add_frame(recorder, step, ids, xy[ids], totals)
        before = ids
    recorder.close(complete)
    return path
