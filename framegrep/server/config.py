"""The TOML file that `serve` takes."""

import json
import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, ByteSize, Field, PlainValidator, TypeAdapter, ValidationError

from framegrep import timing
from framegrep.errors import OptionError, SourceError
from framegrep.server import schema
from framegrep.service.roster import checked_name
from framegrep.stream import inputs, ring

Length = Annotated[float, PlainValidator(lambda value: _length(str(value)))]
Size = Annotated[int, PlainValidator(lambda value: int(TypeAdapter(ByteSize).validate_python(str(value))))]


class Recording(schema.Strict):
    max_age: Length = ring.Caps().seconds
    max_size: Size = ring.Caps().size


class Source(schema.Strict):
    url: Annotated[str, Field(min_length=1), AfterValidator(lambda url: _url(url))]
    name: Annotated[str, AfterValidator(checked_name)] | None = None
    regions: schema.Regions | None = None
    ignore: schema.Regions | None = None


class Config(schema.Strict):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8420, ge=0, le=65535)
    token: str | None = None
    allow_hosts: list[str] = Field(default_factory=list)
    db: str | None = None
    model: str | None = None
    preset: Literal["fast", "balanced", "thorough"] | None = None
    workers: int | None = Field(default=None, ge=1)
    retention: Length | None = None
    recording: Recording = Recording()
    sources: list[Source] = Field(default_factory=list)


def _url(text: str) -> str:
    try:
        if inputs.is_url(text):
            inputs.is_stream(inputs.split_name(text)[1])
    except SourceError as error:
        raise OptionError(str(error)) from None
    return text


def _length(text: str) -> float:
    if not (seconds := timing.length(text)):
        raise OptionError("it must be above 0")
    return seconds


def parse(text: str, path: Path) -> Config:
    """Paths in it are relative to its folder, since a service is started from anywhere."""
    try:
        config = Config.model_validate_json(json.dumps(tomllib.loads(text), default=_refused), strict=True)
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        raise OptionError(f"{path}: {schema.explain(error)}") from None

    def beside(name: str) -> str:
        return str(path.parent / Path(name).expanduser())

    for source in config.sources:
        source.url = source.url if inputs.is_url(source.url) or "@" in source.url else beside(source.url)
    config.db = config.db and beside(config.db)
    config.model = beside(config.model) if config.model and Path(beside(config.model)).is_dir() else config.model
    return config


def _refused(_: date) -> dict[str, None]:
    """No key takes a date. This stands in for one, so that the error names its key."""
    return {"date": None}
