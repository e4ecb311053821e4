"""The table `commands`, in which a long command takes several rows."""

from typing import Any

from crowdsim.recording.reader import Recording
from crowdsim.recording.tables import row_type


def rows(time: float, command: str) -> dict[str, Any]:
    """The columns that hold one command."""
    text, width = command.encode(), row_type("commands")["text"].itemsize
    starts = range(0, len(text), width)
    pieces = [text[start : start + width] for start in starts]
    return {"time": time, "text": pieces, "continues": [start > 0 for start in starts]}


def read(recording: Recording) -> list[tuple[float, str]]:
    """Every command with its time [s], in the order given."""
    commands: list[tuple[float, bytes]] = []
    for time, text, continues in recording.table("commands")[["time", "text", "continues"]]:
        commands.append((float(time), commands.pop()[1] + text if continues else text))
    return [(time, text.decode()) for time, text in commands]
