"""PP-OCR, with the built-in model as its scout and its convolutions on integers."""

import os
from pathlib import Path

import numpy as np
import pytest

import framegrep
from footage.render import Text, film, landscape, picture, plain, write_video
from framegrep import Box
from framegrep.spot.neural import folder, integers, network, shortlist
from framegrep.spot.neural.detector import Detector
from framegrep.spot.neural.reader import Reader
from tests.cases.test_text import clutter
from tests.spot.test_neural import write_chinese

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
VALUES = "9.58", "9.53", "9.83", "98.3", "108.3", "108.8"
MARKED = "Score 10-9", "Score 1-10", "Rate +1.25", "Rate -1.35", "Rate +1.35", "Odds 11/2", "Odds 1/14"
SCENES = {
    "captions": [
        Text("The million dollar bill is still missing", 20, 280, 0.44, 1.4, size=26),
        Text("The million dollar mill is still missing", 20, 280, 1.4, 2.4, size=26),
        Text("Ferries resume", 20, 280, 2.4, 3, size=26),
        Text("Go", 60, 280, 3, 3.52, size=26),
    ],
    "numbers": [
        Text(f"Lap time {value}", 40, 40, round(0.6 * n, 1), round(0.6 * (n + 1), 1), plate=BLACK)
        for n, value in enumerate(VALUES)
    ],
    "counter": [
        Text(f"Count {37 * n + 1000}", 40, 40, round(0.52 * n, 2), round(0.52 * (n + 1), 2), plate=BLACK)
        for n in range(24)
    ],
    "zeros": [Text("00", 40, 40, 0.4, 1.2, plate=BLACK), Text("000", 200, 200, 1.6, 2.4, size=64)],
    "within": [Text("T O W", 20, 20, 0, 4, size=220), Text("Serial 4821", 30, 36, 1.2, 2, size=14, plate=BLACK)],
}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, ppocr):
    folder = tmp_path_factory.mktemp("scouted")
    for name, texts in SCENES.items():
        write_video(folder / f"{name}.mp4", film(texts, landscape(640, 360), max(4, texts[-1].end)))
    marked = [Text(words, 40, 40, 0.6 * n, 0.6 * (n + 1), plate=BLACK) for n, words in enumerate(MARKED)]
    write_video(folder / "marked.mp4", film(marked, plain(320, 160), 4.2))
    images = list(film([Text("Station", 400, 60, 0.8, 1.6, size=60)], plain(640, 200), 2))
    for image in images[20:40]:
        write_chinese(image)
    write_video(folder / "mixed.mp4", images)
    with framegrep.open(folder / ".db") as library:
        assert not library.add(folder, model=ppocr).failed
        yield library, folder


@pytest.mark.parametrize("name", SCENES)
def test_each_text_is_found_to_the_frame(indexed, name):
    library, folder = indexed
    for text in SCENES[name]:
        hits = library.search(text.words, source=folder / f"{name}.mp4", word=True)
        assert [(hit.start, hit.end) for hit in hits] == [(text.start, text.end)], text.words


@pytest.mark.parametrize("kind", ["foliage", "fence", "wheels"])
def test_clutter_is_no_text(library, ppocr, tmp_path, kind):
    assert library.add(path := write_video(tmp_path / "a.mp4", clutter(kind)), model=ppocr).indexed
    assert library.sightings(path) == []


def test_signs_and_separators_change_with_the_digits(indexed):
    library, folder = indexed
    assert tuple(line.text for line in library.sightings(folder / "marked.mp4")) == MARKED


def test_strokes_that_only_the_large_model_sees_replace_a_caption(library, ppocr, tmp_path):
    images = list(film([Text("Welcome home", 100, 60, 0, 1, size=30)], plain(480, 160), 2))
    for image in images[25:]:  # 一二三
        for x0, x1, y in (0, 30, 15), (38, 58, 6), (33, 63, 26), (70, 94, 2), (72, 92, 15), (66, 97, 28):
            image[68 + y : 71 + y, 130 + x0 : 130 + x1] = WHITE
    library.add(write_video(tmp_path / "a.mp4", images), model=ppocr)
    assert [(hit.start, hit.end) for hit in library.search("二三")] == [(1, 2)]


def test_a_script_that_the_scout_does_not_know_is_read_beside_one_that_it_does(indexed):
    for words in ("中山王", "Station"):
        assert [(hit.start, hit.end) for hit in indexed[0].search(words)] == [(0.8, 1.6)]


def test_the_shortcuts_read_and_detect_as_the_plain_networks_do(ppocr, monkeypatch, tmp_path):
    text = Text("Gate 38: filling", 20, 40, size=30)
    image, line = picture([text], landscape(352, 160)), Box(*text.box(text.words, 0)).grow(6, 6).quad
    write_chinese(chinese := picture([Text("Station", 400, 60, size=60)], plain(640, 200)))
    results = []
    for _ in range(2):
        reader = Reader(Path(ppocr))
        read = reader(image, line) + reader(chinese, Box(20, 40, 630, 150).quad)
        results.append((read, Detector(Path(ppocr))(image), reader._network.last_layer))
        np.savez(tmp_path / "none.npz")
        monkeypatch.setattr(integers, "RANGES", tmp_path / "none.npz")
        monkeypatch.setattr(shortlist, "CHECKSUM", 1)
        monkeypatch.setattr(network, "_enlarge_last", lambda _: None)
    (read, found, layer), (exact_read, exact_found, no_layer) = results
    assert (layer.shape, no_layer) == ((121, 18710), None)
    letters, exact_letters = ([char for char in each if char.text != " "] for each in (read, exact_read))
    assert "".join(char.text for char in letters) == "Gate38:filling中山王Station"
    assert [char.text for char in letters] == [char.text for char in exact_letters]
    differences = [abs(a.confidence - b.confidence) for a, b in zip(letters, exact_letters, strict=True)]
    assert 1e-3 < max(differences) < 0.2, "the shipped ranges must be this model's"
    assert [quad.box for quad in found] == [pytest.approx(quad.box, abs=3) for quad in exact_found]


def test_a_compiled_network_is_kept_and_a_damaged_or_unwritable_cache_does_no_harm(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    image = picture([Text("Harbour", 20, 40, size=30)], plain(352, 160))
    assert (found := Detector(folder.BUILTIN)(image))
    (kept,) = (tmp_path / "framegrep/compiled").iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(network, "_compile")
        assert Detector(folder.BUILTIN)(image) == found
    whole = kept.read_bytes()
    for damaged in (
        b"",
        whole[:9999],
        whole.replace(b"{'descr", b"('descr"),
        whole[:300_000] + bytes(9999) + whole[309_999:],
    ):
        kept.write_bytes(damaged)
        assert Detector(folder.BUILTIN)(image) == found
        assert kept.read_bytes() != damaged
    os.utime(stale := kept.rename(kept.with_stem("stale")), (0, 0))
    Detector(folder.BUILTIN)
    assert (kept.exists(), stale.exists()) == (True, False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(kept))
    assert Detector(folder.BUILTIN)(image) == found
