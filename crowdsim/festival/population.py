"""How the people of a population walk."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Population:
    speed: float  # mean free speed [m/s]
    speed_sd: float
    radius: float  # [m]
    time_gap: float  # kept to the person ahead [s]
    exit_flow: float  # the most that leave by one metre of a gate or exit [people/s]


POPULATIONS = {
    "festival": Population(speed=1.25, speed_sd=0.2, radius=0.18, time_gap=1.0, exit_flow=1.3),
    "laboratory": Population(speed=1.34, speed_sd=0.26, radius=0.17, time_gap=0.8, exit_flow=2.4),
}
