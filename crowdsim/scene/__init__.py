"""What the user wrote, read and checked into one frozen `Scene`."""

from crowdsim.scene.clock import Clock
from crowdsim.scene.errors import InputError
from crowdsim.scene.model import Event, Feature, Scene, Set

__all__ = ["Clock", "Event", "Feature", "InputError", "Scene", "Set"]
