"""The two papers' tables, beside what their engines reach here.

python -m benchmarks.papers ICDAR2003_TEST.jsonl SVT_TEST.jsonl

Each file has a line of {image, words: [{text, box}]} for each photo.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import cv2
import numpy as np

import framegrep
from benchmarks.cost import FRAMEGREP, measure
from benchmarks.video import letters
from framegrep import Box

Targets = list[tuple[str, Box]]
# The set, the engine and its preset; then each row's name, its options, and the paper's mAP and mean recall.
TABLES: dict[tuple[str, str, str], list[tuple[str, dict[str, Any], float, float | None]]] = {
    ("ICDAR 2003", "attributes", "balanced"): [("efficient", {}, 68.89, 87.16)],
    ("ICDAR 2003", "attributes", "thorough"): [
        ("full", {}, 70.11, 88.16),
        *(
            (f"full, N = {n}", {"depth": n}, paper, None)
            for n, paper in {1000: 66.82, 2000: 68.86, 3000: 69.23, 5000: 69.58}.items()
        ),
    ],
    ("SVT", "attributes", "balanced"): [("efficient", {}, 57.08, None)],
    ("SVT", "attributes", "thorough"): [("full", {}, 60.91, None)],
    ("SVT", "characters", "balanced"): [
        (rank, {"rank": rank}, paper, None) for rank, paper in {"presence": 17, "rso": 46, "rsp": 56}.items()
    ],
}


def labelled(labels: Path) -> tuple[list[Path], dict[str, Targets]]:
    """The photos, and where each distinct word is."""
    photos, places = [], defaultdict(list)
    for row in map(json.loads, labels.read_text().splitlines()):
        photos.append((labels.parent / row["image"]).resolve())
        for word in row["words"]:
            if query := letters(word["text"]):
                places[query].append((str(photos[-1]), Box(*word["box"])))
    return photos, places


def precision_and_recall(found: Targets, targets: Targets, boxes: bool) -> tuple[float, float]:
    """Average precision. With `boxes` a hit must cover half of its union with the word; else photos are ranked."""

    def right(hit: tuple[str, Box], target: tuple[str, Box]) -> bool:
        both = hit[1].clip(target[1]).area
        return hit[0] == target[0] and (not boxes or both > (hit[1].area + target[1].area - both) / 2)

    if not boxes:
        found, targets = list(dict(found).items()), list(dict(targets).items())
    left, total = list(targets), 0.0
    for rank, hit in enumerate(found, 1):
        if match := next((target for target in left if right(hit, target)), None):
            left.remove(match)
            total += (len(targets) - len(left)) / rank
    return total / len(targets), 1 - len(left) / len(targets)


def _ask(db: Path, options: dict[str, Any], boxes: bool, query: str, targets: Targets) -> tuple[float, float]:
    with framegrep.open(db) as library:
        for limit in (20, 1000):  # once all the targets are found, later hits change nothing
            hits = library.search(query, min_score=0, limit=limit, **options)
            figures = precision_and_recall([(hit.source, hit.box) for hit in hits], targets, boxes)
            if figures[1] == 1:
                break
    return figures


def _frame_cost(photos: list[Path], model: str, scratch: Path) -> str:
    """The dearest of a few photos at 720p, each indexed by itself. The start-up is what a tiny blank one costs."""
    costs = []
    for number, photo in enumerate([None, *photos[:: len(photos) // 8 + 1]]):
        image = cv2.resize(cast(Any, cv2.imread(photo)), (1280, 720)) if photo else np.zeros((32, 32, 3), np.uint8)
        cv2.imwrite(frame := scratch / f"{model}-{number}.png", image)
        costs.append(measure([*FRAMEGREP, "index", frame, "--model", model, "--db", frame.with_suffix("")]))
    start, most = costs[0].cpu, max(cost.cpu for cost in costs)
    return f"{most - start:.2f} CPU s after a start-up of {start:.2f}, and {max(each.megabytes for each in costs)} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("icdar", type=Path)
    parser.add_argument("svt", type=Path)
    parser.add_argument("--only", choices=("attributes", "characters"))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the indexes there, and use them again")
    arguments = parser.parse_args()
    sets = {"ICDAR 2003": labelled(arguments.icdar), "SVT": labelled(arguments.svt)}
    print(f"{'':42}    mAP  paper  recall  paper  CPU s a photo")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for number, ((name, model, preset), rows) in enumerate(TABLES.items()):
            if arguments.only not in (None, model):
                continue
            (photos, places), db = sets[name], Path(arguments.keep or scratch, str(number))
            cost = measure([*FRAMEGREP, "index", *photos, "--model", model, "--preset", preset, "--db", db])
            for row, options, paper, paper_recall in rows:
                answers = pool.map(partial(_ask, db, options, name != "SVT"), places, places.values(), chunksize=16)
                precision, recall = (100 * fmean(each) for each in zip(*answers, strict=True))
                figures = f"{precision:6.2f} {paper:6.2f}  {recall:6.2f} {paper_recall or '':>6}"
                print(f"{f'{name}, {model}, {row}':42} {figures}  {cost.cpu / len(photos):.2f}", flush=True)
        for model in [arguments.only] if arguments.only else ("attributes", "characters"):
            print(f"{model}, a 720p frame: {_frame_cost(sets['SVT'][0], model, Path(scratch))} at most")


if __name__ == "__main__":
    main()
