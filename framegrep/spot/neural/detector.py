"""Finding lines of text with a segmentation network."""

from pathlib import Path
from typing import cast

import cv2
import numpy as np

from framegrep.geometry import Quad
from framegrep.spot.imaging import Image, resize, standard_side
from framegrep.spot.neural import folder
from framegrep.spot.neural.network import Network

MEAN, DEVIATION = ([255 * each for each in shares] for shares in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))
MOST_STRETCH = 1.3
LONE = 0.6  # the least mean score of what can only be one letter, as a leaf or a wheel may seem
END_MARGIN = 0.14  # line heights: a small map tends to lose a thin letter at either end


class Detector:
    def __init__(self, model: Path, least_scores: tuple[float, float] | None = None) -> None:
        """`least_scores`, of a pixel and of a line on average, replace those of the folder."""
        self._network = Network(model / folder.DETECTOR, MEAN, DEVIATION)
        self._least_pixel, self._least_mean, self._growth = folder.thresholds(model)
        if least_scores:
            self._least_pixel, self._least_mean = least_scores

    def __call__(self, image: Image) -> list[Quad]:
        # Padding with a flat colour makes the image look like a label, and the network then sees text in anything.
        height, width = (min(standard_side(side), round(side * MOST_STRETCH)) for side in image.shape[:2])
        factors = image.shape[1] / width, image.shape[0] / height
        below, beside = standard_side(image.shape[0]) - height, standard_side(image.shape[1]) - width
        padded = cv2.copyMakeBorder(resize(image, width, height), 0, below, 0, beside, cv2.BORDER_REPLICATE)
        scores = self._network(cast(Image, padded))[0]
        step = len(padded) // len(scores)
        if step > 1:  # a small map gives coarse boxes
            scores = cv2.resize(scores, None, fx=step, fy=step, interpolation=cv2.INTER_LINEAR)
        scores = scores[:height, :width]
        mask = (scores > self._least_pixel).view(np.uint8)
        quads = []
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, w, h = cv2.boundingRect(contour)
            if min(w, h) < 3:
                continue
            shape = np.zeros((h, w), np.uint8)
            cv2.fillPoly(shape, [contour], 1, offset=(-x, -y))
            if cv2.mean(scores[y : y + h, x : x + w], shape)[0] >= max(self._least_mean, LONE * (w < 2 * h < 4 * w)):
                quads.append(self._grown(cv2.minAreaRect(contour), step > 1).scale(*factors))
        return quads

    def _grown(self, rectangle: cv2.typing.RotatedRect, coarse: bool) -> Quad:
        """The map shows each line shrunk. This is the line itself, with its top edge the more level one."""
        (x, y), (width, height), angle = rectangle
        quarters = round(angle / 90)
        angle -= 90 * quarters
        if quarters % 2:
            width, height = height, width
        margin = self._growth * width * height / (2 * (width + height))
        width, height = width + 2 * margin, height + 2 * margin
        ends = 2 * END_MARGIN * min(width, height) * coarse
        width, height = (width + ends, height) if width >= height else (width, height + ends)
        cos, sin = float(np.cos(np.radians(angle))), float(np.sin(np.radians(angle)))
        corners = ((u * width / 2, v * height / 2) for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
        return Quad(*((x + 0.5 + u * cos - v * sin, y + 0.5 + u * sin + v * cos) for u, v in corners))
