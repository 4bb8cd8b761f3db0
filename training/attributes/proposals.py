"""Learns the weights of the grouping distance, and the text classifier."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from framegrep.spot import bands
from framegrep.spot.attributes import proposals
from framegrep.spot.attributes.groups import cluster
from framegrep.spot.attributes.proposals import TextClassifier, Variant
from training.labelled import Photo
from training.materials import Materials
from training.render.dice import Dice
from training.render.pixels import Bytes, Floats
from training.render.scenes import record

START = np.array([0.6, 0.25, 0.25, 1.5, 0.15, 1, 2.5], np.float32)  # size, inside, outside, stroke, gradient, x, y
MINING = Variant((proposals.GRAY, 0, 2), (3,), 2, 2.5)
NEGATIVES = 0.06  # the share of the groups far from any text that is kept


class Sample(NamedTuple):
    image: Bytes
    words: Floats  # as bands
    phrases: list[bool]  # whether each is several words
    complete: bool


def of_photo(photo: Photo) -> Sample:
    words = np.array([(x0, x1, y0, y1, 0) for _, (x0, y0, x1, y1) in photo.words], np.float32).reshape(-1, 5)
    return Sample(photo.image, words, [False] * len(words), photo.complete)


def rendered(materials: Materials, dice: Dice, count: int) -> Iterator[Sample]:
    for _ in range(count):
        scene = materials.scenes.blank(dice, 480, 320)
        materials.scenes.write(dice, scene, 9, filmed=dice.chance(0.6), inside=True)
        words = []
        for (x0, y0), (x1, y1), (x2, y2), (x3, y3) in scene.lines:
            level = x1 - x0 > abs(y1 - y0)
            box = (y0 + y1) / 2, (y2 + y3) / 2, (y1 - y0) / (x1 - x0) if level else 0
            words.append((min(x0, x3), max(x1, x2), *box) if level else (0, 1, 0, 1, 0))
        phrases = [" " in text for text in scene.texts]
        yield Sample(record(dice, scene.image), np.array(words, np.float32).reshape(-1, 5), phrases, True)


def judge(lines: Floats, sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which lines are which words, whole; which touch a word; and which may be some of the words of a phrase."""
    widths, heights = lines[:, 1] - lines[:, 0], lines[:, 3] - lines[:, 2]
    holds, filled = np.zeros((len(lines), len(sample.words)), bool), np.zeros(len(lines))
    touches, doubtful = np.zeros((2, len(lines)), bool)
    # Where only some words are labelled, the boxes are also loose.
    least_width, least_height = (0.87, 0.66) if sample.complete else (0.72, 0.48)
    for number, (word, phrase) in enumerate(zip(sample.words, sample.phrases, strict=True)):
        width, height = bands.shared(lines, word)
        level = (height > least_height * (word[3] - word[2])) & (height > 0.68 * heights)
        holds[:, number] = level & (width > least_width * (word[1] - word[0]) - 0.1 * heights)
        filled += width * holds[:, number]
        touches |= width * height > 0.2 * widths * heights
        doubtful |= level & (width > 1.5 * heights) & phrase
    return holds & (filled > 0.72 * widths)[:, None], touches, doubtful


def metrics(samples: Sequence[Sample], dice: Dice, trials: int, count: int = 3) -> Floats:
    """Random search for the weights under which most words are a node. Each further set adds most to the earlier."""
    found = [list(proposals.all_regions(sample.image, proposals.QUICK)) for sample in samples]

    def recalled(weights: Floats) -> np.ndarray:
        lines = (
            np.concatenate([bands.scaled(cluster(r, weights).lines, *f) for r, f in each]) for each in found if each
        )
        kept = (sample for sample, each in zip(samples, found, strict=True) if each)
        return np.concatenate([judge(*pair)[0].any(axis=0) for pair in zip(lines, kept, strict=True)])

    tried = [(START, recalled(START))]
    for trial in range(trials):
        centre, spread = max(tried, key=lambda each: each[1].sum())[0], 1.0 if trial % 2 else 0.4
        weights = centre * np.array([np.exp(dice.gauss(0, spread)) for _ in START], np.float32)
        tried.append((weights / weights[5], recalled(weights)))
    chosen, covered = [], np.zeros_like(tried[0][1])
    for _ in range(count):
        weights, words = max(tried, key=lambda each: (each[1] | covered).sum())
        chosen.append(weights)
        covered |= words
        print(f"with weights {weights.round(2)}, {covered.mean():.3f} of the words are nodes", flush=True)
    return np.array(chosen, np.float32)


def text_classifier(samples: Iterator[Sample], weights: Floats) -> TextClassifier:
    random, rows, targets = np.random.default_rng(0), [], []
    for sample in samples:
        for lines, features in proposals.all_groups(sample.image, MINING, weights):
            holds, touches, doubtful = judge(lines, sample)
            good, chance = np.asarray(holds.any(axis=1)), random.random(len(lines))
            # Among partial labels, a little of the rest is text too, so less of it is taken for background.
            share = np.where(touches, 3 * NEGATIVES, NEGATIVES if sample.complete else NEGATIVES / 3)
            kept = good | (~doubtful & (chance < share))
            rows.append(features[kept])
            targets.append(good[kept])
    x, y = np.concatenate(rows), np.concatenate(targets)
    mean, deviation = x.mean(axis=0), x.std(axis=0)
    print(f"{y.sum()} of {len(y)} groups are text", flush=True)
    network = MLPClassifier((128,), batch_size=512, learning_rate_init=0.003, alpha=0.01, random_state=0)
    for _ in range(25):
        network.partial_fit((x - mean) / deviation, y, classes=[False, True])
    hidden = network.coefs_[0] / deviation[:, None]
    arrays = hidden, network.intercepts_[0] - mean @ hidden, network.coefs_[1][:, 0], network.intercepts_[1]
    return TextClassifier(*(np.asarray(array, np.float32) for array in arrays))
