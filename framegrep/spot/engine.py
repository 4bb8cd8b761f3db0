"""The protocol between an engine and everything else.

The spotter is the heavy half and runs in workers. The matcher is the light half and is all that a search loads.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from framegrep import limits
from framegrep.errors import OptionError, QueryError
from framegrep.geometry import Box, Quad
from framegrep.sighting import Evidence
lazy from framegrep.spot.imaging import Image

THRESHOLD = 0.8
"""The default least score. Every engine gives at least this to what it takes for the query itself."""
LOOSE = THRESHOLD - 0.01  # the best score of a match that the threshold does not forgive
SCAN_BELOW = 0.5  # matches this loose need share no gram with the query


class Reading(NamedTuple):
    quad: Quad  # turned the way the text runs
    evidence: Evidence


class Scout(Protocol):
    """A much cheaper and weaker spotter. In video it goes first, and leaves the spotter only what is new or unclear."""

    def propose(self, image: Image) -> list[Quad]: ...

    def vouches(self, image: Image, quad: Quad) -> bool:
        """Whether the region surely holds one whole line, so that the spotter need not propose there."""

    def recognise(self, image: Image, quad: Quad, known: Evidence, proven: set[str]) -> Evidence | bool:
        """For a region that held `known`: its evidence, if that is little changed; else whether it is other text.

        In `proven` it notes what it has read right in this place.
        """


class Spotter(Protocol):
    @property
    def scout(self) -> Scout | None: ...

    @property
    def survey(self) -> Callable[[Image], list[Quad]] | None:
        """For a still image, in place of `propose`: regions of every size, which may overlap and are all kept."""

    def propose(self, image: Image) -> list[Quad]:
        """The regions of a BGR image that may hold text. The caller chooses the scale."""

    def describe(self, image: Image, quad: Quad) -> Reading | None:
        """The evidence for one region, or None if it holds no text after all."""


class Question(NamedTuple):
    """A query as the user gave it."""

    text: str
    min_score: float = THRESHOLD
    word: bool = False
    exact: bool = False
    regex: bool = False
    rank: str | None = None  # which of the engine's ways of scoring, if it has several
    depth: int | None = None  # how many of each gram's postings a loose search reads, if they are ranked
    example: tuple[bytes, ...] = ()  # the contents of a picture to look for; `text` then only names it

    def checked(self) -> Question:
        if not self.text.strip():
            raise QueryError("the query is empty")
        if len(self.text) > limits.QUERY_CHARACTERS:
            raise QueryError(f"the query is longer than the limit of {limits.QUERY_CHARACTERS} characters")
        if not 0 <= self.min_score <= 1:
            raise OptionError("the least score must be from 0 to 1")
        if self.depth is not None and self.depth < 1:
            raise OptionError("the depth must be 1 or more")
        return self


class Lookup(NamedTuple):
    """The contents that are filed under a gram of each clause, or of `need` clauses if that is given."""

    clauses: Sequence[Sequence[str]]
    need: int | None = None
    depth: int | None = None  # read only this many of each gram's postings, the heaviest first
    then: Callable[[], Sequence[Lookup] | None] | None = None  # these reach the region that must follow


Part = tuple[int, int]
"""Some of a content, in the engine's own terms: a run of characters, or of hypotheses."""


class Match(NamedTuple):
    score: float
    parts: tuple[Part, ...]  # one for each content that was matched
    variant: str = ""  # where a query stands for many texts, which one: different ones are different appearances


class Outcome(NamedTuple):
    matches: Sequence[Match]
    runs_on: bool = False  # a match may end in text that follows


class Ranking(NamedTuple):
    """What a query finds in many contents, each by itself. They are known by the keys that they came with."""

    close: Mapping[bytes, Outcome]  # those in which a match at the threshold may begin
    loose: Iterable[tuple[Match, bytes]]  # the matches below it, best first


class Query(Protocol):
    @property
    def bulk(self) -> bool:
        """Whether `rank` is much faster than a `match` for each content."""

    def rank(self, contents: Iterable[tuple[bytes, bytes]]) -> Ranking: ...

    def lookups(self) -> Sequence[Lookup] | None:
        """Between them, these reach every content where a match at the threshold begins. None asks for a scan."""

    def match(self, contents: Sequence[bytes]) -> Outcome:
        """The matches that begin in the first of some adjacent regions and end in the last."""

    def may_beat(self, content: bytes, score: float) -> bool:
        """False only if no match that begins in this region scores more. It is much cheaper than `match`."""


def ranked(outcomes: Iterable[tuple[bytes, Outcome]]) -> Ranking:
    close, loose = {}, []
    for key, outcome in outcomes:
        if outcome.runs_on or any(match.score >= THRESHOLD for match in outcome.matches):
            close[key] = outcome
        loose += [(match, key) for match in outcome.matches if match.score < THRESHOLD]
    return Ranking(close, sorted(loose, key=lambda each: -each[0].score))


class Matcher(Protocol):
    def prepare(self, question: Question) -> Query:
        """Raises QueryError for a question that this engine cannot answer."""

    def grams(self, content: bytes) -> Mapping[str, float]:
        """The n-grams to file a content under, with weights from 0 to 1."""

    def seam_grams(self, content: bytes, following: bytes) -> Mapping[str, float]:
        """More n-grams to file a content under, for phrases that run on into a region that follows it."""

    def text(self, content: bytes) -> str | None:
        """The line as read, if this engine reads."""

    def locate(self, evidence: Evidence, part: Part) -> Box:
        """Where a part lies, in fractions of its region."""

    def same(self, content: bytes, other: bytes) -> bool:
        """Whether two descriptions could be of the same text."""

    def trim(self, evidence: Evidence, left: float, right: float) -> tuple[Evidence, Box] | None:
        """The whole words between two fractions of a region's width, and where they lie."""
