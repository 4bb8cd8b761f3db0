"""Reads labelled pictures: photos with word boxes, and cropped words."""

import json
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from training.files import read_text
from training.render.dice import Dice
from training.render.lines import Crop
from training.render.pixels import Bytes, resize

Box = tuple[float, float, float, float]


class Word(NamedTuple):
    text: str
    box: Box


@dataclass(frozen=True)
class Photo:
    """Unless `complete`, the photo may hold more text than its labels say."""

    image: Bytes
    words: list[Word]
    complete: bool
    held_out: bool


def read_photos(labels: Path, *, complete: bool, long_side: int = 1280) -> list[Photo]:
    """From JSON lines of `{image, words: [{text, box: [x0, y0, x1, y1]}]}`, with paths relative to that file."""
    photos = []
    for name, boxed in _photo_rows(labels):
        image = cv2.imread(str(labels.parent / name))
        if image is None:
            raise ValueError(f"{labels}: cannot read the picture {name}")
        scale = min(1, long_side / max(image.shape))
        if scale < 1:
            image = resize(image, round(image.shape[1] * scale), round(image.shape[0] * scale))
        words = [Word(text, (scale * x0, scale * y0, scale * x1, scale * y1)) for text, (x0, y0, x1, y1) in boxed]
        photos.append(Photo(image, words, complete, _held_out(name, 10 if complete else 3)))
    return photos


def _photo_rows(labels: Path) -> Iterator[tuple[str, list[Word]]]:
    for number, line in _lines(labels):
        try:
            row = json.loads(line)
            words = [Word(_tidy(word["text"]), tuple(word["box"])) for word in row["words"]]
            sides = [min(x1 - x0, y1 - y0) for _, (x0, y0, x1, y1) in words]
            name = str(row["image"])
        except ValueError, TypeError, KeyError:
            raise ValueError(f"{labels}: line {number} is not {{image, words: [{{text, box}}]}}") from None
        if min(sides, default=0) < 0:
            raise ValueError(f"{labels}: line {number} has a box that is not [x0, y0, x1, y1]")
        yield name, [word for word, side in zip(words, sides, strict=True) if side]


def _lines(path: Path | zipfile.Path) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_text(path).splitlines(), 1) if line.strip())


def read_crops(source: Path, *, held_out: bool) -> list[Crop]:
    """From a folder or zip file whose `labels.tsv` gives a file name and its text on each line."""
    if not (source.is_dir() or zipfile.is_zipfile(source)):
        raise ValueError(f"{source}: give the folder or the zip file that holds labels.tsv")
    root = source if source.is_dir() else zipfile.Path(source)
    # A zip of a folder has it inside.
    root = next((each for each in (root, *root.iterdir()) if (each / "labels.tsv").exists()), root)
    crops = []
    for number, row in _lines(root / "labels.tsv"):
        name, tab, text = row.partition("\t")
        if not tab:
            raise ValueError(f"{source}: line {number} of labels.tsv has no tab after the file's name")
        if _held_out(name, 16) == held_out:
            image = cv2.imdecode(np.frombuffer((root / name).read_bytes(), np.uint8), cv2.IMREAD_GRAYSCALE)
            if image is None:
                raise ValueError(f"{source}: cannot read the picture {name}")
            crops.append(Crop(_small(image), _tidy(text)))
    return crops


def word_crops(photo: Photo, margin: float = 0.1) -> list[Crop]:
    """Each labelled word, with `margin` of its height around it."""
    gray = cv2.cvtColor(photo.image, cv2.COLOR_BGR2GRAY)
    crops = []
    for text, (x0, y0, x1, y1) in photo.words:
        pad = margin * (y1 - y0)
        image = gray[max(0, round(y0 - pad)) : round(y1 + pad), max(0, round(x0 - pad)) : round(x1 + pad)]
        if image.size:
            crops.append(Crop(_small(image), text))
    return crops


def empty_crops(dice: Dice, photo: Photo, count: int = 2) -> list[Crop]:
    """The busiest of some random places that touch no word of a fully labelled photo."""
    height, width = photo.image.shape[:2]
    places = []
    for _ in range(count * 10):
        down = min(height, round(dice.log_uniform(16, 120)))
        across = min(width, round(down * dice.log_uniform(1, 5)))
        x, y = dice.randint(0, width - across), dice.randint(0, height - down)
        if not any(x < x1 and x + across > x0 and y < y1 and y + down > y0 for _, (x0, y0, x1, y1) in photo.words):
            places.append(_small(cv2.cvtColor(photo.image[y : y + down, x : x + across], cv2.COLOR_BGR2GRAY)))
    places.sort(key=lambda place: -np.abs(np.diff(place.astype(np.int16))).mean())
    return [Crop(place, "") for place in places[:count]]


def _small(image: Bytes) -> Bytes:
    height, width = image.shape
    return resize(image, round(width * 40 / height), 40) if height > 40 else image.copy()


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _held_out(name: str, one_in: int) -> bool:
    return zlib.crc32(name.encode()) % one_in == 0
