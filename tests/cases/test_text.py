import math

import cv2
import numpy as np
import pytest

from footage.render import Text, film, landscape, plain, write_video
from tests.cases.checks import BLACK, WHITE, assert_found

DIGITS = [Text(f"Flight 20{n}8 departs", 60, 280, 0.4 + 0.8 * i, 1.2 + 0.8 * i) for i, n in enumerate("3865")]
SHORT = [Text("OK", 100, 80, 0.52, 1.04), Text("No", 420, 200, 1.64, 2.16, size=24), Text("B7", 40, 40, 2.8, 3.32)]
CORNER = [Text("CAM 3", 570, 335, 0.4, 2, size=14, plate=BLACK), Text("CAM 8", 570, 335, 2, 3.6, size=14, plate=BLACK)]
ZEROS = [Text("000", 40, 40, 0.4, 1.2, size=64, plate=BLACK), Text("0000", 200, 200, 1.6, 2.4, plate=BLACK)]
PLATE = Text("KX47 PLM", 200, 150, 0.4, 3.6, colour=BLACK, plate=WHITE)
JOINED = Text("MindTheGap", 200, 150, 0.4, 1.6, plate=BLACK)


def focusing():
    for number, image in enumerate(film([PLATE], plain(640, 360), 4)):
        yield cv2.GaussianBlur(image, (0, 0), float(np.interp(number, (35, 60), (3.6, 0.3))))


def clutter(kind):
    """Moving, at the size and the contrast of letters."""
    random, image = np.random.default_rng(1), plain(1000, 360, (150, 170, 160))(0)
    for _ in range(3000 * (kind == "foliage")):
        centre, axes = random.integers(0, (1000, 360)).tolist(), random.integers(2, (14, 6)).tolist()
        cv2.ellipse(
            image, centre, axes, random.uniform(0, 180), 0, 360, random.integers(10, (70, 190, 90)).tolist(), -1
        )
    for x in range(0, 1000 * (kind == "fence"), 14):
        cv2.rectangle(image, (x, 60), (x + 5, 100), WHITE, -1)
        cv2.rectangle(image, (2 * x, 200), (2 * x + 8, 290), (30, 30, 30), -1)
        cv2.line(image, (0, 220), (1000, 220), (30, 30, 30), 4)
    for x in (100, 160, 420, 470, 520, 800) * (kind == "wheels"):
        cv2.circle(image, (x, 200), 20, (20, 20, 20), 7, cv2.LINE_AA)
        for angle in np.arange(0, math.tau, math.tau / 5):
            cv2.line(image, (x, 200), (round(x + 18 * math.cos(angle)), round(200 + 18 * math.sin(angle))), BLACK, 1)
    return (image[:, max(number - 25, 0) * 4 :][:, :640] for number in range(75))


def make(folder):
    moving = landscape(640, 360)
    scenes = {
        "digits": film(DIGITS, moving, 4),
        "short": film(SHORT, moving, 3.6),
        "corner": film(CORNER, landscape(640, 360, speed=0), 4),
        "zeros": film(ZEROS, plain(640, 360), 3),
        "joined": film([JOINED], plain(640, 360), 2),
        "plate": focusing(),
        **{kind: clutter(kind) for kind in ("foliage", "fence", "wheels")},
    }
    for name, images in scenes.items():
        write_video(folder / f"{name}.mp4", images)


@pytest.mark.parametrize(("name", "texts"), [("digits", DIGITS), ("short", SHORT), ("corner", CORNER)])
def test_small_changes_and_short_lines(indexed, name, texts):
    library, path = indexed[0], indexed[1] / f"{name}.mp4"
    for text in texts:
        (hit,) = library.search(text.words, source=path, word=True)
        assert (hit.text.upper(), hit.start, hit.end) == (
            text.words.upper(),
            pytest.approx(text.start),
            pytest.approx(text.end),
        )
        assert hit.box == pytest.approx(text.box(text.words, 0), abs=0.5 * text.size)


def test_words_without_their_spaces(indexed):
    library, path = indexed[0], indexed[1] / "joined.mp4"
    hit = assert_found(library, path, JOINED)
    assert [each[2:6] for each in library.search("mind the gap", source=path)] == [hit[2:6]]


def test_clear_reading_wins(indexed):
    library, path = indexed[0], indexed[1] / "plate.mp4"
    (hit,) = library.search("KX47PLM", source=path)
    assert (hit.text, hit.end) == (PLATE.words, PLATE.end)
    assert [line.text for line in library.sightings(path)] == [PLATE.words]
    assert hit.start < 1 < 1.6 < hit.time


def test_zeros_are_no_wheels(indexed):
    for text in ZEROS:
        hits = indexed[0].search(text.words, source=indexed[1] / "zeros.mp4", word=True)
        assert [(hit.start, hit.end) for hit in hits] == [(text.start, text.end)]


@pytest.mark.parametrize("name", ["foliage", "fence", "wheels"])
def test_clutter_is_no_text(indexed, name):
    assert indexed[0].sightings(indexed[1] / f"{name}.mp4") == []
