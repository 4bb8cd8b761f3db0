"""From `--model` to an engine. The only module that knows which engines there are.

Imports are lazy, so that a search loads no network and an index run in which nothing changed loads next to nothing.
"""

import hashlib
import logging
import os
from functools import cache
from pathlib import Path

from framegrep.errors import DatabaseError, ModelError
from framegrep.settings import Model
from framegrep.spot import attributes, characters
from framegrep.spot.engine import Matcher, Spotter
from framegrep.spot.scripts import scripts_of_alphabet
lazy from framegrep.spot.attributes.matcher import AttributeMatcher
lazy from framegrep.spot.attributes.spotter import AttributeSpotter
lazy from framegrep.spot.characters.matcher import CharacterMatcher
lazy from framegrep.spot.characters.spotter import CharacterSpotter
lazy from framegrep.spot.neural import download, folder
lazy from framegrep.spot.neural.matcher import LineMatcher
lazy from framegrep.spot.neural.spotter import NeuralSpotter

LINES = "lines"  # the kind of evidence that the neural engine makes
PAPERS = "attributes", "characters"  # each is a model, and the kind of its evidence
PPOCR_SCRIPTS = frozenset({"LATIN", "CJK", "HIRAGANA", "KATAKANA"})

log = logging.getLogger(__name__)


def resolve(name: str) -> Model:
    """Find the model, downloading it if need be."""
    if name in PAPERS:
        weights = attributes.WEIGHTS if name == "attributes" else characters.WEIGHTS
        return Model(name, name, hashlib.sha256(weights.read_bytes()).hexdigest()[:16], ("LATIN",))
    if name == "auto":
        try:
            return resolve("ppocr")
        except download.Unreachable:
            log.warning("using the built-in model: PP-OCR is not cached and cannot be downloaded")
            return resolve("builtin")
    if name == "ppocr":
        download.fetch()
    elif name != "builtin":
        if not (given := Path(os.path.expanduser(name))).is_dir():
            raise ModelError(
                f"unknown model {name!r}: choose auto, ppocr, builtin, attributes, characters or a model folder"
            )
        name = str(given.resolve())
    path = _folder(name)
    return Model(name, LINES, folder.digest(path), scripts_of_alphabet(folder.alphabet(path)))


def better_than(model: Model) -> str | None:
    """The name of a better model that is here without a download."""
    if model.name != "builtin":
        return None
    return "ppocr" if download.is_cached() else None


def able_to_read(scripts: set[str]) -> str | None:
    """The name of a model that reads all these scripts."""
    return "ppocr" if scripts <= PPOCR_SCRIPTS else None


def kind_of(name: str) -> str:
    return name if name in PAPERS else LINES


def default_for(kind: str | None) -> str:
    """The model for a database that holds this kind of evidence, if any."""
    return kind if kind in PAPERS else "auto"


def load_spotter(model: Model, preset: str) -> Spotter:
    if model.kind == "attributes":
        return AttributeSpotter(attributes.WEIGHTS, preset)
    if model.kind == "characters":
        return CharacterSpotter(characters.WEIGHTS, preset)
    return NeuralSpotter(_folder(model.name))


@cache
def load_matcher(kind: str) -> Matcher:
    if kind == "attributes":
        return AttributeMatcher(attributes.WEIGHTS)
    if kind == "characters":
        return CharacterMatcher(characters.WEIGHTS)
    if kind != LINES:
        raise DatabaseError(f"this version of framegrep cannot search evidence of the kind {kind!r}: upgrade it")
    return LineMatcher()


def _folder(name: str) -> Path:
    return {"ppocr": download.cache(), "builtin": folder.BUILTIN}.get(name, Path(name))
