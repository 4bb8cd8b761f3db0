"""Real video through the real engine: each piece of text is one sighting, exact to the frame."""

from dataclasses import replace

import pytest

import framegrep
from footage.render import Text, film, landscape, plain, write_video
from framegrep import Box
from framegrep.settings import PRESETS
from framegrep.spot import models
from framegrep.spot.engine import Reading
from framegrep.spot.neural import line
from framegrep.stream import coverage
from framegrep.stream.areas import OTHER_CUTS
from framegrep.stream.media import Media
from framegrep.stream.picture import pictures
from framegrep.stream.track import CLEAR, Track
from framegrep.stream.tracker import Tracker

WHITE, BLACK, NAVY = (255, 255, 255), (0, 0, 0), (70, 30, 10)
WORDS = "Ferries resume after heavy storm while keepers open northern lighthouse for young visitors today".split()  # noqa: SIM905
TICKER = Text("   ".join(WORDS), 640, 320, size=24, speed=(-160, 0), plate=NAVY)
CREDITS = [Text(f"{WORDS[n]} {WORDS[n + 7]}", 200, 360 + 60 * n, size=26, speed=(0, -70)) for n in range(5)]
SIGN = Text("KX47 PLM", 40, 200, 0.84, 2.72, speed=(210, -50), colour=BLACK, plate=WHITE)
CAPTIONS = [
    Text("The morning ferry is delayed", 90, 280, 0.44, 2.12),
    Text("Boarding at Gate 13", 140, 280, 2.12, 3.08),
    Text("Boarding at Gate 18", 140, 280, 3.08, 4.36),
    Text("Mind the gap", 300, 60, 1.08, 1.6, size=20),
    Text("Mind the gap", 300, 60, 3.52, 4.04, size=20),
    Text("Score 99", 30, 150, 0, 2.6, colour=BLACK, plate=WHITE),
    Text("Score 991", 30, 150, 2.6, 5, colour=BLACK, plate=WHITE),
]
LONG = [
    Text("Across the first cut", 40, 40, 17.04, 23.52),
    Text("Ends just after", 40, 150, 18, 20.08),
    Text("Starts just before", 40, 260, 19.92, 21),
]
TYPED = [
    Text("Breaking weather warning"[:n], 40, 200, n * 0.08, (n + 1) * 0.08 if n < 24 else 3.6) for n in range(1, 25)
]


def windowed(images):
    """The ticker runs between two panels."""
    for image in images:
        image[310:, :120] = image[310:, 520:] = (30, 30, 160)
        yield image


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder, moving = tmp_path_factory.mktemp("tracking"), landscape(640, 360)
    scenes = {
        "captions": film(CAPTIONS, moving, 5),
        "sign": film([SIGN], moving, 3.2),
        "ticker": film([TICKER], moving, 14),
        "window": windowed(film([TICKER], plain(640, 360), 14)),
        "late": film([replace(TICKER, start=16)], plain(640, 360), 30),
        "fade": film([Text("Slow reveal", 200, 60, 2, 4.4, fade=0.4)], plain(640, 360), 5),
        "credits": film(CREDITS, moving, 10),
        "long": film(LONG, plain(640, 360), 26),
        "effects": film([Text("Fading title", 200, 60, 0.4, 3.6, fade=0.8), *TYPED], moving, 4),
        "empty": film([], landscape(640, 360, seed=3, speed=150), 4),
    }
    return {name: write_video(folder / f"{name}.mp4", images) for name, images in scenes.items()}


@pytest.fixture(scope="module")
def library(videos, model):
    with framegrep.open(videos["sign"].parent / "db") as library:
        assert not library.add(videos.values(), model=model).failed
        yield library


@pytest.mark.parametrize(("name", "texts"), [("captions", CAPTIONS), ("long", LONG), ("sign", [SIGN]), ("empty", [])])
def test_each_text_is_one_sighting_exact_to_the_frame(library, videos, name, texts):
    found = sorted((line.text, line.start, line.end) for line in library.sightings(videos[name]))
    assert found == sorted((text.words, text.start, text.end) for text in texts)


@pytest.mark.parametrize(("text", "words"), [(CAPTIONS[0], "ferry"), (SIGN, "PLM"), (TICKER, "northern")])
def test_box_is_around_the_words_at_their_time(library, videos, text, words):
    (hit,) = library.search(words, source=[videos["captions"], videos["sign"], videos["ticker"]])
    assert hit.start <= hit.time < hit.end
    assert hit.box == pytest.approx(text.box(words, hit.time), abs=0.6 * text.size)


@pytest.mark.parametrize(("name", "left", "right", "error"), [("ticker", 0, 640, 0.25), ("window", 120, 520, 1.3)])
def test_ticker(library, videos, name, left, right, error):
    for count in (1, 3):
        for words in ("   ".join(WORDS[n : n + count]) for n in range(len(WORDS) - count + 1)):
            (hit,) = library.search(words, source=videos[name], word=True)
            x0, _, x1, _ = TICKER.box(words, 0)
            assert (hit.start, hit.end) == pytest.approx(((x0 - right) / 160, (x1 - left) / 160), abs=error), words


@pytest.mark.parametrize("name", ["ticker", "late"])
def test_ticker_is_stored_once_in_whole_words(library, videos, name):
    assert " ".join(line.text for line in library.sightings(videos[name])).split() == WORDS


def test_credits(library, videos):
    for text in CREDITS:
        (hit,) = library.search(text.words, source=videos["credits"])
        _, y0, _, y1 = text.box(text.words, 0)
        assert (hit.start, hit.end) == pytest.approx(((y0 - 360) / 70, y1 / 70), abs=0.3)


def test_fades_and_typing_give_one_hit(library):
    (faded,), (typed,) = library.search("fading title"), library.search("breaking")
    assert (faded.start, faded.end) == pytest.approx((0.4, 3.6), abs=0.5)
    assert [(hit.start, hit.end) for hit in library.search("reveal")] == [pytest.approx((2.2, 4.2), abs=0.2)]
    assert (typed.start, typed.end) == pytest.approx((0.64, 3.6), abs=0.3)


@pytest.mark.parametrize("rate", [1, 5, 60])
def test_any_frame_rate(model, tmp_path, rate):
    path = write_video(tmp_path / "a.mp4", film([Text("Harbour", 12, 12, 2, 3)], landscape(640, 360), 4, rate), rate)
    with framegrep.open(tmp_path / "db") as library:
        library.add(path, model=model)
        assert [(hit.start, hit.end) for hit in library.search("harbour")] == [(2, 3)]


def test_still_text_is_read_once(videos, model):
    spotter, reads = models.load_spotter(models.resolve(model), "balanced"), []
    describe = spotter.describe
    spotter.describe = lambda *region: reads.append(describe(*region)) or reads[-1]
    tracker, media = Tracker(spotter, models.load_matcher("lines"), PRESETS["balanced"]), Media(str(videos["long"]))
    for picture in pictures(media, media.plan()):
        tracker.feed(picture)
    found, readings = tracker.finish(), [reading for reading in reads if reading]
    doubtful = [
        each for each in found if any(r.evidence.quality < CLEAR and r.quad.overlap(each.quad) > 0.5 for r in readings)
    ]
    assert len(doubtful) < len(found) == len(LONG)
    assert len(readings) <= len(found) + len(OTHER_CUTS) * len(doubtful)  # only a doubtful line is tried again


def test_regions(videos, model, tmp_path):
    def texts(**options):
        library.add(videos["long"], model=model, **options)
        return [line.text for line in library.sightings(videos["long"])]

    with framegrep.open(tmp_path) as library:
        assert texts(regions=[(0, 130, 9999, 9999)]) == ["Ends just after", "Starts just before"]
        assert library.search("ends")[0].box == pytest.approx(LONG[1].box("Ends", 19), abs=12)
        assert texts(ignore=[(0, 250, 640, 110)]) == ["Ends just after"]
        assert "no --region lies in" in library.add(videos["long"], regions=[(700, 0, 9, 9)]).failed[0].cause
        assert len(texts(regions=[], ignore=[])) == 3


def test_a_line_that_has_grown_is_read_whole_although_a_box_holds_only_its_end(videos):
    media = Media(str(videos["captions"]))
    known = Track(shown := next(pictures(media, media.plan())), Box(140, 120, 330, 150).quad, [])
    known.read_as(shown, Reading(known.quad, line.pack("PRESENTATION", [], [n / 12 for n in range(12)], 1)))
    end, grown = (Box(x0, 120, 335, 150).quad for x0 in (190, 140))
    for quad in (end, grown):
        assert [each.box for each in coverage.untracked(quad, [known], 3, [shown.view])] == [pytest.approx(grown.box)]
