"""A synthetic recording in which people think, feel and queue."""

import numpy as np
from recordings import BAR, GATE, STAGE, add_frame, make_header

from crowdsim.recording import Billing, Recorder, Totals

WORDS = ["Happy", "Sad", "drink", "see a set", "go to the bar > queue > buy", "go > watch",
         "thirsty", "=loves them", "queue", "joy", "distress", "the set was cancelled"]  # fmt: skip
SETS = (Billing("Main", "=Openers", 100, 200), Billing("Main", "Closers", 200, 300))


def write_minded(path):
    """Person 0 drinks, waits for a set that is cancelled, and leaves; 1 is their friend.

    Person 2 follows a script. All three stand still, for five minutes or until they leave.
    """
    w = WORDS.index
    thoughts = [
        {"time": 0, "person": 0, "kind": "plan", "goal": w("drink"), "what": 4, "why": w("thirsty"),
         "place": BAR, "strength": 0.75, "thirst": 0.75, "hunger": 0.25},
        {"time": 0, "person": 1, "kind": "plan", "goal": w("see a set"), "what": 5, "why": 7,
         "place": STAGE, "set": 0, "boredom": 0.875, "emotion": w("joy")},
        {"time": 10, "person": 0, "kind": "step", "goal": w("drink"), "what": w("queue"),
         "place": BAR, "thirst": 0.75},
        {"time": 90, "person": 0, "kind": "plan", "goal": w("see a set"), "what": 5, "why": 7,
         "place": STAGE, "set": 0, "thirst": 0.125},
        {"time": 95, "person": 0, "kind": "feeling", "goal": w("see a set"), "what": w("distress"),
         "why": 11, "strength": 0.5, "emotion": w("distress"), "set": 0, "happiness": -0.25},
    ]  # fmt: skip
    xy = np.array([(5.0, 5.0), (20, 10), (35, 15)])
    with Recorder(path, make_header(301, sets=SETS)) as recorder:
        add = recorder.add_rows
        add("words", text=[word.encode() for word in WORDS])
        add("visitors", id=[0, 1, 2], group=[0, 0, -1], temperament=[0, 1, -1], speed=1.25,
            anger=[0.25, 0.25, np.nan], happiness=[0.5, -0.75, np.nan])  # fmt: skip
        add("events", time=0, kind="entered", person=[0, 1, 2], place=[GATE, GATE, -1])
        for thought in thoughts:
            add("thoughts", **thought)
        add("queues", person=0, place=BAR, joined=10, until=75.5, outcome="served", service=12)
        add("events", time=95, kind="cancelled", place=STAGE, set=0)
        add("events", time=150, kind="delayed", place=STAGE, set=1, seconds=60)
        add("hazards", time=np.arange(20, 40), kind="alarm", x=12, y=8, radius=4)
        add("hazards", time=np.arange(50, 70), kind="vehicle", x=np.arange(10, 30), y=6, radius=3)
        add("events", time=120, kind="left", person=0, place=GATE)
        add("departures", time=120, person=0, anger=0.125, happiness=-0.25)
        for second in range(301):
            ids = np.arange(second >= 120, 3)
            add_frame(recorder, 10 * second, ids, xy[ids], Totals(3, 3 - len(ids)))
    return path
