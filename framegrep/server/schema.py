"""What requests may say and what replies hold. These models check the one and make the OpenAPI schema of both."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, ValidationError, model_validator

from framegrep import limits, timing
from framegrep.errors import OptionError
from framegrep.settings import Region, checked_regions
from framegrep.spot.engine import THRESHOLD

_TIMES = "Seconds or H:MM:SS into a file. Or a date: Unix time, ISO 8601, or an age such as 2h."
Time = Annotated[float, PlainValidator(timing.moment, json_schema_input_type=str), Field(description=_TIMES)]
Last = Annotated[
    float,
    PlainValidator(lambda text: timing.moment(text, last=True), json_schema_input_type=str),
    Field(description=_TIMES),
]
Text = Annotated[str, Field(min_length=1, max_length=limits.QUERY_CHARACTERS)]
Name = Annotated[str, Field(min_length=1, description="A source's name or path.")]
Score = Annotated[float, Field(ge=0, le=1)]
Regions = Annotated[
    tuple[Region, ...], AfterValidator(checked_regions), Field(description="[x, y, width, height], as displayed.")
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def explain(error: ValidationError) -> str:
    """Names the key, and never repeats its value, which may be a secret."""
    first = error.errors(include_input=False)[0]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
    known = {"extra_forbidden": "not a known key", "missing": "required"}
    message = known.get(first["type"]) or first["msg"].removeprefix("Value error, ")
    message = message.removeprefix(f"{key.rpartition('.')[2]}: ")
    return f"{key}: {message[:1].lower()}{message[1:]}" if key else message


class Period(Strict):
    start: Time | None = Field(None, alias="from")
    end: Last | None = Field(None, alias="to")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        try:
            timing.Period.of(self.start, self.end)
        except OptionError:
            raise ValueError("to: it is before `from`") from None
        return self


class SearchQuery(Period):
    q: Text
    source: list[Name] | None = None
    offset: int = Field(0, ge=0, le=10**9)
    limit: int | None = Field(None, ge=1, le=limits.PAGE_HITS, description="50 by default; all for csv and jsonl.")
    min_score: Score = THRESHOLD
    word: bool = False
    exact: bool = False
    regex: bool = False
    sort: Literal["score", "time", "newest"] = "score"
    format: Literal["json", "jsonl", "csv"] = "json"


class SightingsQuery(Period):
    source: Name
    format: Literal["json", "jsonl", "csv", "srt", "vtt"] = "json"


class FrameQuery(Strict):
    source: Name
    t: Annotated[
        float,
        PlainValidator(lambda text: math.inf if text == "latest" else timing.moment(text), json_schema_input_type=str),
        Field(description=f"{_TIMES} Or `latest`."),
    ]
    width: int | None = Field(None, ge=16, description="Shrink it to this.")


class ThumbnailQuery(Strict):
    sighting: str = Field(pattern=r"^[0-9]{1,10}-[0-9]{1,10}$")


class MediaQuery(Strict):
    source: Name


class ClipQuery(MediaQuery):
    start: Time
    end: Time


class SourceQuery(Strict):
    name: Name


class RemovalQuery(SourceQuery):
    purge: bool = False


class SourceChange(Strict):
    url: str | None = Field(None, min_length=1, max_length=4096)
    name: str | None = None
    regions: Regions | None = None
    ignore: Regions | None = None
    paused: bool | None = None


class NewSource(SourceChange):
    url: str = Field(min_length=1, max_length=4096)


class NewWatch(Strict):
    query: Text
    source: str | None = None
    min_score: Score = THRESHOLD
    webhook: str | None = Field(None, max_length=4096)


class AlertsQuery(Strict):
    limit: int = Field(50, ge=0, le=limits.PAGE_HITS)


class SocketQuery(Strict):
    q: list[Text] = Field([], max_length=limits.CLIENT_QUERIES, description="Without it, the standing queries.")
    since: int | None = Field(None, ge=0, description="First send what came after this id.")
    min_score: Score = THRESHOLD


class Login(Strict):
    token: str


class Sighting(BaseModel):
    source: str
    sighting: str
    start: float
    end: float | None
    time: float
    text: str | None
    box: tuple[int, int, int, int]
    quad: list[tuple[int, int]]
    date: str | None = Field(None, description="Of `start`, if the file states when it was recorded.")
    timecode: str | None = Field(None, description="Of `start`, if the file has SMPTE timecode.")


class Hit(Sighting):
    query: str
    score: float


class Alert(Hit):
    id: int
    watch: int | None = None


class Unread(BaseModel):
    source: str
    start: float
    end: float
    cause: str


class Hits(BaseModel):
    hits: list[Hit]
    more: bool
    unread: list[Unread]
    notices: list[str]


class Line(Sighting):
    offset: tuple[float, float] | None = Field(
        None, description="If `from` is `to`, how far moving text is from `quad`."
    )


class Sightings(BaseModel):
    sightings: list[Line]
    unread: list[Unread]


class Alerts(BaseModel):
    alerts: list[Alert]
    last: int


class Source(BaseModel):
    name: str
    kind: Literal["video", "image", "live", "folder"]
    state: str
    progress: float = 0
    duration: float = 0
    sightings: int = 0
    model: str | None = None
    preset: str | None = None
    regions: tuple[Region, ...] = ()
    ignore: tuple[Region, ...] = ()
    paused: bool = False
    error: str | None = None
    damage: str | None = None
    direct: bool = Field(False, description="Whether a player's time in /api/media is the source's own.")
    began: float | None = None
    read_until: float | None = None
    lag: float | None = None
    dropped_frames: int = 0
    reconnects: int = 0


class Sources(BaseModel):
    sources: list[Source]
    roots: list[str]


class Watch(BaseModel):
    id: int
    query: str
    source: str | None
    min_score: float
    webhook: str | None = Field(description="Its host and a digest.")
    created: float


class AddedWatch(Watch):
    notices: list[str] = Field(description="Why it may never match.")


class Watches(BaseModel):
    watches: list[Watch]


class Error(BaseModel):
    error: str


Json = dict[str, Any]
