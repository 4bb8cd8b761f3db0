"""A clock on the screen brings a new text every second."""

import random
from datetime import datetime, timedelta

import framegrep
from footage.render import Text, film, plain, write_video
from framegrep.index import catalog, live, search, standing
from framegrep.index.scope import Scope
from framegrep.spot.engine import Question
from tests.stored import SETTINGS, seen

START, SECONDS = 1.8e9, 1500


def value(second):
    return f"{datetime(2027, 1, 5, 9, 50) + timedelta(seconds=second):%Y-%m-%d %H:%M:%S}"


def tick(library, seconds):
    """With a label above the clock, a thumbnail for each value, and now and then a doubtful figure."""
    database, dice = library._database, random.Random(0)
    run, _ = database.write(lambda txn: catalog.begin_live(txn, "cam", SETTINGS, START))
    writer, ticks = live.Writer(run, database.write), {}
    for second in range(0, seconds, 5):
        for each in range(second, second + 5):
            text, start = value(each), START + each + dice.random() / 25
            marked = text[:-1] + "~" * (dice.random() < 0.1) + text[-1]
            ticks[each + 1] = seen(marked, start, START + each + 1, 100 + dice.random(), quality=dice.uniform(0.9, 1))
        label = {0: seen("North gate", START, START + second + 5, y=75)}
        pictures = {track: dice.randbytes(3000) for track in ticks}
        writer.commit(live.Update(START, START + second + 5, "", label, ticks, pictures))
        ticks = {}
    return run


def test_a_day_takes_under_10_megabytes(tmp_path):
    sizes = []
    for blocks in (4, 120):  # four hours, since the file varies by some free pages from run to run
        with framegrep.open(tmp_path / str(blocks)) as library:
            tick(library, 128 * blocks + 60)
        sizes.append((tmp_path / str(blocks) / "data.mdb").stat().st_size)
    assert (sizes[1] - sizes[0]) / (116 * 128) * 86400 < 10_000_000


def test_every_value_is_found(library):
    camera = tick(library, SECONDS)
    with library._database.read() as txn:
        plain_ones = len(txn.sightings)
        assert plain_ones == len(txn.thumbnails) + 1 < 170
        for query in ("09:59:59", "north gate 2027-01-05 10:01:0", "10:03:07"):
            assert search.search(txn, Question(query), Scope()) == search.search(
                txn, Question(query), Scope(), scan=True
            )
        assert len(list(standing.replay(txn, Question("10:00:00"), 0, lambda _: True))) == 1
    for second in range(0, SECONDS, 7):
        (hit,) = library.search(value(second)[11:])
        assert (hit.text, hit.end) == (value(second), START + second + 1)
    assert [hit.text for hit in library.search(f"gate {value(9)}", limit=5)] == [f"North gate {value(9)}"]
    assert [line.text for line in library.sightings("cam", START + 600.5, START + 601.5)][1:] == [
        value(600),
        value(601),
    ]
    assert len(library.sightings("cam")) == SECONDS + 1
    live.expire(library._database, camera, START + 200.5)
    assert [len(library.search(value(second))) for second in (199, 200)] == [0, 1]
    assert library.check() == []
    library.remove("cam", purge=True)


def test_clock_in_a_file(model, tmp_path):
    texts = [Text(value(second)[11:], 20, 30, second, second + 1, size=22, plate=(0, 0, 0)) for second in range(230)]
    path = write_video(tmp_path / "a.mp4", film(texts, plain(192, 96), 230, 4), 4)
    with framegrep.open(tmp_path / "db") as library:
        library.add(path, model=model)
        with library._database.read() as txn:
            assert len(txn.reels) == 1
        for text in texts:
            assert [(hit.start, hit.end) for hit in library.search(text.words)] == [(text.start, text.end)]
        assert library.thumbnail(library.search(texts[5].words)[0].sighting).jpeg
        library.remove(path)
        with library._database.read() as txn:
            assert len(txn.reels) == len(txn.reel_postings) == 0
