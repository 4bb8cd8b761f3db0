"""What a worker is asked to do and what it answers. These cross between processes, so they are plain values."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from framegrep.settings import Model, Settings
from framegrep.sighting import Sighting
from framegrep.stream.plan import Plan
from framegrep.stream.ring import Caps


class Head(NamedTuple):
    """Ask a server about a file. Answered with a `remote.Head`."""

    url: str


class Download(NamedTuple):
    url: str
    path: str


class Survey(NamedTuple):
    """Answered with a `Plan`."""

    location: str


class Read(NamedTuple):
    """Read some spans in order. Answered with `Reached` now and then, and a `Span` for each."""

    location: str
    plan: Plan
    settings: Settings
    spans: dict[int, tuple[float, float]]  # by number


class Example(NamedTuple):
    """Describe a picture of a word. Answered with the contents of its lines."""

    path: str
    model: Model


class Reached(NamedTuple):
    """The worker is alive, and has got to this time."""

    time: float = 0.0


class Span(NamedTuple):
    number: int
    sightings: list[Sighting]
    damage: str | None


class Watch(NamedTuple):
    """Read a live source. Answered with `Health` and `live.Update`, for ever unless it has an end."""

    location: str
    settings: Settings
    floor: float  # it has been read to this time
    unread: bool  # it never has been
    play: bool  # it is a file
    loop: bool
    recording: tuple[Path, Caps] | None


class Health(NamedTuple):
    reading: bool
    error: str | None
    lag: float
    frames: int  # since the last of these
    dropped: int


class Call(NamedTuple):
    """Answered with a list of what it returns."""

    function: Callable[[], object]


Job = Head | Download | Survey | Read | Example | Watch | Call
