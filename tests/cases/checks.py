"""What every case asserts: the word, its start and end to the frame, its box, and that `frame` shows it."""

import cv2
import numpy as np
import pytest

from footage.render import Text, picture, plain

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
SIZE = 320, 176
WORD = Text("Harbour", 90, 60, 0.4, 1.2, plate=BLACK)


def likeness(image, text, time):
    """Between the place of the text in an image, and the text as it was drawn."""
    x0, y0, x1, y1 = map(round, text.box(text.words, time))
    drawn = picture([text], plain(*image.shape[1::-1]), time)
    a, b = (cv2.cvtColor(each[y0:y1, x0:x1], cv2.COLOR_BGR2GRAY).ravel() for each in (image, drawn))
    return np.corrcoef(a, b)[0, 1] if a.std() else 0


def assert_found(library, path, text=WORD, period=None):
    """`period` is when it is to be found, if not when the text says."""
    (hit,) = library.search(text.words, source=path)
    assert (hit.start, hit.end) == pytest.approx(period or (text.start, text.end), abs=0.001), hit
    assert hit.box == pytest.approx(text.box(text.words, text.start), abs=3 + 0.35 * text.size), hit
    edges = [(hit.start, True), (hit.time, True), (hit.end - 0.005, True), (hit.start - 0.005, False), (hit.end, False)]
    for time, shown in edges:
        assert (likeness(library.frame(path, time).image, text, text.start) > 0.8) == shown, time
    return hit
