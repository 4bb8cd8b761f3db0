"""Turns labelled photos into the detector's samples."""

from collections.abc import Sequence

import cv2
import numpy as np

from training.exported import Exported
from training.labelled import Box, Photo, Word
from training.render import pixels
from training.render.dice import Dice
from training.render.pixels import Floats
from training.render.scenes import Scene
from training.targets import MARGIN


def join_words(words: Sequence[Word]) -> list[Floats]:
    """The quadrilateral of each line that the words make up."""
    rows: list[list[Box]] = []
    for box in sorted(word.box for word in words):
        row = next((row for row in rows if _follows(row[-1], box)), None)
        if row is None:
            rows.append([box])
        else:
            row.append(box)
    return [cv2.boxPoints(cv2.minAreaRect(np.vstack([pixels.rectangle(*box) for box in row]))) for row in rows]


def _follows(first: Box, second: Box) -> bool:
    low, high = sorted((first[3] - first[1], second[3] - second[1]))
    shared = min(first[3], second[3]) - max(first[1], second[1])
    return shared > 0.65 * low and high < 2 * low and -0.3 * low < second[0] - first[2] < 1.1 * high


def photo_scene(photo: Photo, teacher: Exported | None) -> Scene:
    """What is known of a photo.

    Where only some words are labelled the rest is unknown, unless `teacher`, an earlier export, can sort it into
    text, doubtful places and background. Such labels are often loose, so only their middle is taken as certain.
    """
    if photo.complete:
        return Scene(photo.image, join_words(photo.words))
    scene = Scene(photo.image)
    for word in photo.words:
        box = pixels.rectangle(*word.box)
        scene.unknown.append(_scaled(box, 1.2, 1.2))
        if word.box[2] - word.box[0] > 1.5 * (word.box[3] - word.box[1]):
            scene.spines.append(_scaled(box, 0.6, 0.15))
    height, width = photo.image.shape[:2]
    if teacher is None:
        scene.unknown.append(pixels.rectangle(0, 0, width, height))
        return scene
    for scale in (1, 0.5, 1.6):
        for line in teacher.lines(photo.image, scale):
            letters = len(set(filter(str.isalnum, line.text)))  # a row of windows reads as one letter, repeated
            new = all(cv2.intersectConvexConvex(line.quad, other)[0] < 1 for other in scene.lines)
            if letters >= 4 and line.confidence > 0.9 and new:
                across, down = np.linalg.norm(line.quad[[1, 3]] - line.quad[0], axis=1)
                margins = 2 * MARGIN * down / (1 + 2 * MARGIN)
                scene.lines.append(_scaled(line.quad, 1 - margins / across, 1 - margins / down))
            if letters >= 2 and line.confidence > (0.45 if letters >= 4 else 0.7):
                scene.unknown.append(_scaled(line.quad, 1.15, 1.3))
    return scene


def _scaled(quad: Floats, along: float, across: float) -> Floats:
    right, down = (quad[1] - quad[0]) * along / 2, (quad[3] - quad[0]) * across / 2
    return np.asarray(quad.mean(0) + np.array([-right - down, right - down, right + down, down - right]), np.float32)


def view(dice: Dice, scene: Scene, width: int, height: int) -> Scene:
    """A random piece of a scene, more often than not around some text, at a size the detector should find."""
    full = np.array(scene.image.shape[1::-1])
    centre, scale = full * (dice.uniform(0.15, 0.85), dice.uniform(0.15, 0.85)), dice.log_uniform(0.4, 1.2)
    if (texts := scene.lines + scene.spines) and dice.chance(0.55):
        quad = dice.choice(texts)
        if not scene.unknown:
            scale = float(np.clip(dice.log_uniform(10, 110) / max(1, _thickness(quad)), 0.2, 1.5))
        centre = quad.mean(0) + np.array([dice.uniform(-0.3, 0.3) * side / scale for side in (width, height)])
    image, halvings = scene.image, 1
    while scale * halvings < 0.6:  # a warp only samples, so it must not shrink much
        image, halvings = pixels.resize(image, image.shape[1] // 2, len(image) // 2), halvings * 2
    matrix = cv2.getRotationMatrix2D(tuple(map(float, centre)), dice.gauss(0, 4), scale)
    matrix[:, 2] += np.array([width, height]) / 2 - centre
    fill = [dice.uniform(0, 255)] * 3
    image = cv2.warpAffine(image, matrix * (halvings, halvings, 1), (width, height), borderValue=fill)
    lines, unknown, spines = (
        [(quad @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32) for quad in quads]
        for quads in (scene.lines, scene.unknown, scene.spines)
    )
    legible = [quad for quad in lines if 6 <= _thickness(quad) <= 190]
    return Scene(image, legible, unknown + [quad for quad in lines if not 6 <= _thickness(quad) <= 190], spines)


def _thickness(quad: Floats) -> float:
    return min(cv2.minAreaRect(quad)[1])
