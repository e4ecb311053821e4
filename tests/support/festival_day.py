"""A small festival in which everything happens within a few minutes."""

from shapely import box

LINEUP = [
    ("Main", "Openers", "14:00", "14:02", "rock", 2),
    ("Side", "Folkies", "14:01", "14:03", "folk", 1),
    ("Main", "Closers", "14:02", "14:05", "rock", 3),
]
EVENTS = [
    {"at": "40.5s", "do": "close", "target": "shortcut"},
    {"at": "50s", "do": "vehicle", "target": "lane"},
    {"at": "70s", "do": "delay", "target": "Closers", "by": "30s"},
    {"at": "85s", "do": "alarm", "target": "Side", "for": "15s"},
    {"at": "100s", "do": "rain", "for": "30s"},
    {"at": "110s", "do": "open", "target": "shortcut"},
    {"at": "150s", "do": "evacuate", "delay": {"median": "8s"}},
]


def lay_out(sketch):
    """60 x 30 m, halved by a fence that has a door in the south and a gap in the north."""
    sketch.add("ground", box(0, 0, 60, 30)).add("zone", box(2, 2, 14, 12), "lawn")
    sketch.add("fence", [(30, 0), (30, 26)]).add("door", (30, 6), "shortcut", width=2)
    sketch.add("gate", [(0, 14), (0, 17)], "west gate", servers=4, service_time=1.5)
    sketch.add("exit", [(60, 2), (60, 4)], "east exit")
    sketch.add("stage", box(54, 12, 60, 22), "Main").add("stage", box(8, 26, 16, 30), "Side")
    sketch.add("bar", (22, 2), "Bar", servers=2, service_time=6)
    sketch.add("toilet", (40, 2), "Far loos", servers=2, service_time=8)
    sketch.add("toilet", (4, 22), "Near loos", servers=1, service_time=8)
    sketch.add("food", (44, 28), "Chips", servers=2, service_time=6)
    return sketch.add("line", [(20, 1), (20, 29)], "lane")


def busy_day(sketch, **changes):
    """Write a scene with groups, queues, scripted crowds, every event and an evacuation."""
    settings = {
        "visitors": 120,
        "duration": "4min",
        "arrivals": {"curve": [["0s", "100s", 1]]},
        "minds": {"pace": 60},
        "event": EVENTS,
        "crowd": [
            {"count": 90, "start_in": "lawn", "group_size": 3},
            {"count": 20, "start_in": "lawn", "go_to": "Main", "group_size": 2},
            {"count": 20, "start_in": "lawn", "go_to": "east exit", "rate": 0.5},
            {"count": 10, "start_in": "lawn", "go_to": "wander"},
        ],
    }
    if not sketch.features:
        lay_out(sketch)
    return sketch.write(LINEUP, **settings | changes)
