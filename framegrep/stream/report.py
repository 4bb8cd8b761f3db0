"""What an index run tells its caller."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Failure(NamedTuple):
    name: str
    cause: str

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


@dataclass
class Report:
    """What became of each source, by name."""

    indexed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)
    seconds: float = 0.0  # of video read


class Progress(NamedTuple):
    done: float  # the share of all the bytes to be read
    seconds: float  # of video read
    sources_done: int
    sources: int
    name: str  # of one that is being read
