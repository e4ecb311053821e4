"""What the user wrote, read and checked into one frozen `Scene`."""

from crowdsim.scene.clock import Clock
from crowdsim.scene.errors import InputError
from crowdsim.scene.events import Event
from crowdsim.scene.load import load_scene
from crowdsim.scene.model import Feature, Scene, Set
from crowdsim.scene.overrides import parse_overrides

__all__ = [
    "Clock",
    "Event",
    "Feature",
    "InputError",
    "Scene",
    "Set",
    "load_scene",
    "parse_overrides",
]
