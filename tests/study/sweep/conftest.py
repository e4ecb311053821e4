import pytest
from shapely import box


@pytest.fixture
def hall(sketch):
    """A scene whose 60 people leave by two exits within a minute."""
    sketch.add("ground", box(0, 0, 8, 5)).add("zone", box(0.5, 0, 7.5, 5), "hall")
    sketch.add("exit", (8, 2.5), "east", width=1.0).add("exit", (0, 2.5), "west", width=1.2)
    crowd = {"count": 60, "start_in": "hall", "go_to": ["east", "west"]}
    return sketch.write(duration="2min", crowd=[crowd])
