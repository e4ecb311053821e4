"""The one error that users are meant to see, and the remarks that stop nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


class InputError(ValueError):
    """Something the user can put right. The message names the file, the place and the cause."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put the file and place before the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None


@dataclass
class Remarks:
    """Collects a scene's `notes` and `warnings` while its files are read."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
