"""What a mind can ask of a body."""


class Stance:
    """Checkpoints store these numbers. An enum would be slow to compare with an array."""

    STAND = 0  # stay here
    WALK = 1  # follow the route until the point is in sight, go to it and stand
    APPROACH = 2  # follow the route to its end and stand
    LEAVE = 3  # follow the route to its end and leave
