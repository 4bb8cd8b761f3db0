"""A model folder: two ONNX networks and their settings, laid out as PaddleOCR exports them."""

import hashlib
from pathlib import Path
from typing import Any

import yaml

from framegrep.errors import ModelError, cause

DETECTOR, READER = "det/inference.onnx", "rec/inference.onnx"
DETECTOR_SETTINGS, READER_SETTINGS = "det/inference.yml", "rec/inference.yml"
BUILTIN = Path(__file__).parent / "builtin"


def digest(folder: Path) -> str:
    """Identifies the model, wherever its folder is."""
    for name in (DETECTOR, READER, READER_SETTINGS):
        if not (folder / name).is_file():
            raise ModelError(f"{folder}: not a model folder, since it has no {name}")
    files = [folder / name for name in (DETECTOR, DETECTOR_SETTINGS, READER, READER_SETTINGS)]
    return hashlib.sha256("".join(sha256(file) for file in files if file.exists()).encode()).hexdigest()[:16]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def thresholds(folder: Path) -> tuple[float, float, float]:
    """The detector's least pixel score, least mean score and growth. The defaults suit PP-OCR."""
    path = folder / DETECTOR_SETTINGS
    given = _post_process(path) if path.exists() else {}
    values = given.get("thresh", 0.2), given.get("box_thresh", 0.3), given.get("unclip_ratio", 1.6)
    if not all(isinstance(value, int | float) for value in values):
        raise ModelError(f"{path}: thresh, box_thresh and unclip_ratio must be numbers")
    return values


def alphabet(folder: Path) -> list[str]:
    """The reader's classes, in order: the blank, its dictionary, the space."""
    path = folder / READER_SETTINGS
    characters = _post_process(path).get("character_dict")
    if not isinstance(characters, list):
        raise ModelError(f"{path}: PostProcess.character_dict must list the reader's characters")
    return ["", *map(str, characters), " "]


def _post_process(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.load(path.read_bytes(), yaml.CSafeLoader)["PostProcess"])
    except (OSError, yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: cannot read its PostProcess section ({cause(error)})") from error
