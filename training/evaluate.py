"""Measures a model folder on the held-out part of the data: python -m training.evaluate MODEL"""

import argparse
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import mean

import cv2
import numpy as np
from rapidfuzz import fuzz

from training import materials
from training.exported import Exported, exported_alphabet
from training.files import errors, model_folder
from training.labelled import Photo, word_crops
from training.materials import Materials
from training.render.dice import Dice
from training.render.lines import Crop
from training.render.pixels import Floats
from training.render.scenes import record

_SURE = 0.8
_FRAME = 640, 352


def words(text: str) -> list[str]:
    """As a search sees them: without case, accents or punctuation."""
    folded = ("".join(filter(str.isalnum, word)) for word in unicodedata.normalize("NFKD", text.casefold()).split())
    return list(filter(None, folded))


def word_recall(pairs: Iterable[tuple[str, str]]) -> float:
    """The share of words that were read exactly, over pairs of truth and reading."""
    counts = [(Counter(words(truth)), Counter(words(reading))) for truth, reading in pairs]
    return sum((truth & read).total() for truth, read in counts) / max(1, sum(truth.total() for truth, _ in counts))


def mean_average_precision(truths: Sequence[str], readings: Sequence[list[str]]) -> float:
    """Each word of `truths` is a query that ranks all the pictures by the best of their lines."""
    lines = [[words(line) for line in picture] for picture in readings]
    wanted = [set(words(truth)) for truth in truths]
    precisions = []
    for query in sorted(set().union(*wanted)):
        scores = [max((_likeness(query, line) for line in picture if line), default=0) for picture in lines]
        # Ties go against the wanted pictures.
        ranked = sorted(zip(scores, (query in truth for truth in wanted), strict=True), key=lambda p: (-p[0], p[1]))
        ranks = [rank for rank, (_, right) in enumerate(ranked, 1) if right]
        precisions.append(mean(found / rank for found, rank in enumerate(ranks, 1)))
    return mean(precisions) if precisions else 0


def _likeness(query: str, line: list[str]) -> float:
    joined = "".join(line)
    inside = fuzz.partial_ratio(query, joined) if len(joined) > len(query) else fuzz.ratio(query, joined)
    return float(0.8 * inside + 0.2 * max(fuzz.ratio(query, word) for word in line))


def reader_figures(model: Exported, data: Materials, samples: int) -> Iterator[tuple[str, float]]:
    dice = Dice("reader validation")
    sets: dict[str, Sequence[Crop]] = {
        "overlays": [data.lines.overlay(dice, dice.randint(5, 60)) for _ in range(samples)],
        "signs": [data.lines.sign(dice, dice.randint(3, 14)) for _ in range(samples)],
        "real crops": data.crops,
        # The reader learns from none of these, so both parts can test it.
        "words of partial photos": [c for photo in data.all_photos if not photo.complete for c in word_crops(photo, 0)],
    }
    for name, crops in sets.items():
        if crops:
            yield f"read: {name}", word_recall((crop.text, model.read(crop.image).text) for crop in crops)
    junk = (model.read(data.lines.empty(dice).image) for _ in range(samples))
    yield "read: words out of nothing", mean(bool(words(line.text)) and line.confidence > _SURE for line in junk)


def frame_figures(model: Exported, data: Materials, samples: int) -> Iterator[tuple[str, float]]:
    dice = Dice("frame validation")
    for name, filmed in ("overlays", False), ("signs", True):
        pairs = []
        for _ in range(samples):
            scene = data.scenes.blank(dice, *_FRAME)
            data.scenes.write(dice, scene, 5, filmed=filmed, inside=True)
            lines = model.lines(record(dice, scene.image))
            # Which way up a vertical line is, is for the engine to find out.
            level = [text for text, quad in zip(scene.texts, scene.lines, strict=True) if _is_level(quad)]
            pairs.append((" ".join(level), " ".join(line.text for line in lines)))
        yield f"found and read: {name}", word_recall(pairs)
    blanks = (record(dice, data.scenes.blank(dice, *_FRAME).image) for _ in range(samples))
    yield "boxes in a frame without text", mean(len(model.lines(image)) for image in blanks)


def _is_level(quad: Floats) -> bool:
    across, down = np.abs(quad[1] - quad[0])
    return bool(across > down)


def photo_figures(model: Exported, name: str, photos: Sequence[Photo]) -> Iterator[tuple[str, float]]:
    truths = [" ".join(word.text for word in photo.words) for photo in photos]
    readings = [[line.text for scale in (0.5, 1) for line in model.lines(photo.image, scale)] for photo in photos]
    yield f"found and read: {name}", word_recall(zip(truths, map(" ".join, readings), strict=True))
    yield f"retrieval mAP: {name}", mean_average_precision(truths, readings)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.evaluate", description="Measure a model folder.")
    parser.add_argument("model", type=model_folder)
    parser.add_argument("--samples", type=int, default=1000, help="rendered lines of each kind (default: %(default)s)")
    materials.add_arguments(parser)
    arguments = parser.parse_args(argv)
    cv2.setNumThreads(1)
    with errors(parser):
        data = Materials(arguments, exported_alphabet(arguments.model), held_out=True)
        model = Exported(arguments.model)
        figures = dict(reader_figures(model, data, arguments.samples))
        figures.update(frame_figures(model, data, max(1, arguments.samples // 5)))
        for name, complete in ("photos", True), ("partial photos", False):
            if photos := [photo for photo in data.photos if photo.complete == complete]:
                figures.update(photo_figures(model, name, photos))
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
