import shutil
import subprocess
import sys
from pathlib import Path

import lmdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

import framegrep
from framegrep import Box
from framegrep.index import alerts, database, filing, postings, records, standing
from framegrep.marks import Marks
from framegrep.sighting import Motion
from framegrep.stream.plan import Key, Plan
from tests.stored import SETTINGS, seen, store


def sizes(library):
    with library._database.read() as txn:
        return {name: len(getattr(txn, name)) for name in database.TABLES[1:] + database.SET_TABLES}


def test_recurring_text_is_filed_once(library):
    store(library, "a", [seen("Channel Five")])
    once = sizes(library)
    store(library, "b", [seen("Channel Five", n, n + 0.5, x=n) for n in range(19)])
    assert (sizes(library)["entries"], sizes(library)["postings"]) == (1, once["postings"])
    assert len(library.search("channel")) == 20


def test_sightings_are_stitched_across_spans_and_the_clearer_wins(library):
    first = [seen("HARB~AUR", 5, 20, quality=0.6), seen("NEWS", 5, 20, y=125), seen("Gate 12", 5, 20, y=300)]
    second = [seen("HARBOUR", 20, 40), seen("NEWS", 20, 30, y=125), seen("Gate 13", 20, 25, y=300)]
    store(library, "a", first, second, [seen("HARBOUR", 40, 41)])
    assert [(line.text, line.start, line.end) for line in library.sightings("a")] == [
        ("HARBOUR", 5, 41),
        ("NEWS", 5, 30),
        ("Gate 12", 5, 20),
        ("Gate 13", 20, 25),
    ]
    assert [(hit.start, hit.end) for hit in library.search("harbour news")] == [(5, 30)]
    assert library.check() == []


def test_old_sightings_stay_until_the_new_are_complete(library):
    store(library, "a", [seen("old text")])
    store(library, "a", [seen("new text")], stamp="2", total=2)
    assert [hit.text for hit in library.search("text")] == ["old text"]
    assert library.sources()[0].progress == 0.5
    store(library, "a", [seen("new text")], [], stamp="2")
    assert [hit.text for hit in library.search("text")] == ["new text"]
    assert library.check() == []


def test_removal_leaves_nothing_behind(library):
    empty = sizes(library)
    store(library, "a", [seen(f"line ~x{n}", n // 2 / 50, n // 2 / 50 + 0.01, y=n % 2 * 25) for n in range(700)])
    store(library, "b", [seen("line ~x1")])
    assert library.check() == []
    assert library.remove("a") == ["a"]
    assert [hit.source for hit in library.search("line x1")] == ["b"]
    library.remove("b")
    assert sizes(library) == empty


def test_map_grows_under_another_process(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "FIRST_MAP_SIZE", 1 << 18)
    script = """
import sys, framegrep
from framegrep.index import database
from tests.stored import seen, store
database.FIRST_MAP_SIZE = 1 << 18
store(framegrep.open(sys.argv[1]), "b", [seen(f"entry {n * 7919}", n, n + 0.5) for n in range(3000)])
"""
    with framegrep.open(tmp_path) as library:
        store(library, "a", [seen("entry 0")])
        subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
        assert (tmp_path / "data.mdb").stat().st_size > 1 << 19
        assert len(library.search("entry")) == 3001


def test_one_database_opened_twice(library, tmp_path):
    with framegrep.open(tmp_path / "db" / ".." / "db") as again:
        store(again, "a", [seen("shared")])
    assert len(library.search("shared")) == 1


def test_newer_format_is_refused_untouched(tmp_path):
    with framegrep.open(tmp_path) as library:
        library._database.write(lambda txn: txn.set_setting("format", database.FORMAT + 1))
    before = (tmp_path / "data.mdb").read_bytes()
    with pytest.raises(framegrep.DatabaseError, match="newer framegrep"):
        framegrep.open(tmp_path)
    assert (tmp_path / "data.mdb").read_bytes() == before


def test_other_files_are_refused(tmp_path):
    with lmdb.open(str(tmp_path / "foreign")) as env, env.begin(write=True) as txn:
        txn.put(b"key", b"value")
    with framegrep.open(tmp_path / "cut") as library:
        store(library, "a", [seen("text")])
    with (tmp_path / "cut/data.mdb").open("r+b") as file:
        file.truncate(3 * 4096)
    for name, message in (("foreign", "not a framegrep database"), ("cut", "cut short"), ("cut/data.mdb", "exists")):
        with pytest.raises(framegrep.DatabaseError, match=message):
            framegrep.open(tmp_path / name)


@pytest.mark.parametrize("table", ["postings", "entries", "entry_ids", "occurrences", "sightings", "runs", "plans"])
def test_check_finds_a_lost_record(library, table):
    store(library, "a", [seen("first"), seen("second", y=125)])
    assert library.check() == []
    library._database.write(lambda txn: getattr(txn, table).delete(next(getattr(txn, table).items())[0]))
    assert library.check()


MICROS, TENTHS = st.integers(0, 2 * 10**15), st.integers(-50_000, 50_000).map(lambda value: value / 10)


@given(st.lists(MICROS, min_size=3, max_size=3), st.tuples(TENTHS, TENTHS), st.booleans(), st.integers(0, 9000))
def test_sighting_round_trips(micros, offset, moving, x):
    start, time, end = (value / 10**6 for value in sorted(micros))
    sighting = seen(
        "te~xt", start, end, x, time=time, motion=Motion(offset, offset, Box(0, 0, 9, 9)) if moving else None
    )
    assert records.unpack_sighting(records.pack_sighting(sighting, b"\0\0\0\1"), sighting.evidence.content) == sighting


def test_format_1_opens(tmp_path):
    """That database was written by 0.1.0, and is never written again."""
    with framegrep.open(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "db")) as library:
        assert library.check() == []
        assert library.sources()[0][:5] == ("/videos/a.mp4", "missing", 1, 20, 3)
        (phrase,), (moving,) = library.search("cafe noir 杂货店"), library.search("bravo")
        assert (phrase.start, phrase.end, phrase.text) == (2, 5, "Cafo Noir 杂货店 12")
        assert (moving.start, moving.end) == pytest.approx((0.6, 11.1), abs=0.05)


def test_format_2_opens(tmp_path):
    """A camera that was paused once, its recording, and an alert that still waits for its webhook."""
    with framegrep.open(shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "db")) as library:
        assert library.check() == []
        assert [(each.name, each.state, each.ignore) for each in library.sources()] == [
            ("cam", "paused", ((0, 0, 10, 10),))
        ]
        first, second = library.search("gate", sort="time")
        assert (first.text, second.text) == ("Gate 12", "Gate 13")
        assert [gap.cause for gap in library.unread("cam", first.start + 0.1, second.end - 0.01)] == ["not running"]
        assert library.frame("cam", second.time).time == second.time
        assert library.thumbnail(first.sighting).crop.holds(first.quad.centre)
        with library._database.read() as txn:
            (watch,), (alert,) = alerts.watches(txn), alerts.latest(txn, 9, lambda _: True)
            assert (watch.query, alerts.undelivered(txn, watch.id).id) == (alert["query"], alert["id"])
            assert len(list(standing.replay(txn, watch.question, 0, lambda _: True))) == 1


def test_format_3_opens(tmp_path):
    """A file with a date and timecode, whose clock is on a reel."""
    with framegrep.open(shutil.copytree(Path(__file__).parent / "format-3", tmp_path / "db")) as library:
        assert library.check() == []
        (phrase,), (tick,) = library.search("north gate closed"), library.search("10:01:07")
        assert (phrase.start, phrase.date, phrase.timecode) == (2, "2026-03-14T10:00:02.000+00:00", "10:00:02:00")
        assert (tick.start, tick.end) == (67, 68)
        library.remove("/videos/a.mp4")
        assert not any(sizes(library).values())


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_older_rows_are_shared_and_removed(tmp_path, name):
    with framegrep.open(shutil.copytree(Path(__file__).parent / name, tmp_path / "db")) as library:
        (source,), entries = library.sources(), sizes(library)["entries"]
        store(library, "b", [seen(library.sightings(source.name)[-1].text)])
        assert sizes(library)["entries"] == entries
        library.remove([source.name, "b"], purge=True)
        assert [sizes(library)[table] for table in ("entries", "entry_ids", "postings", "seams")] == [0] * 4


def test_texts_whose_short_digests_collide_stay_apart(library, monkeypatch):
    monkeypatch.setattr(postings, "DIGEST", 1)
    for name in "ab":
        store(library, name, [seen(f"item {n}", n / 50, n / 50 + 0.01) for n in range(300)])
    assert (sizes(library)["entries"], len(library.search("item 123"))) == (300, 2)
    library.remove(["a", "b"])
    assert sizes(library)["entry_ids"] == 0


NAMES = st.text(st.characters(exclude_categories=["Cs"]) | st.just("\udcff"))
NUMBERS, TIMES = st.integers(0, 2**32 - 1), st.floats(0, 2e9)
REGIONS = st.lists(st.tuples(*[NUMBERS] * 4), max_size=3).map(tuple)
MARKS = st.builds(Marks, st.none() | NAMES, st.none() | NAMES, TIMES, TIMES)


@given(NAMES, NUMBERS, TIMES, REGIONS, MARKS, st.binary(), st.lists(NUMBERS).map(tuple))
def test_records_round_trip(name, number, time, regions, marks, data, tail):
    settings = SETTINGS._replace(regions=regions)
    run = records.Run(
        name, name, name, settings, time, number, tail=tail, marks=marks, fingerprint=data, undo=(number, tail)
    )
    assert records.unpack_run(records.pack(run)) == run
    assert records.unpack_source(records.pack(source := records.Source(name, number, None))) == source
    plan = Plan(time, -time, tuple(Key(time, each, None, each, -each, 1) for each in tail), None, Marks(rate=time))
    assert Plan.unpack(plan.pack()) == plan


def test_whole_database_survives_reading(library):
    """It is put to this test when free pages at its end have not been written."""
    store(library, "a", [seen(f"entry {n}", n / 50, n / 50 + 0.01) for n in range(900)])
    assert database._survives_reading(library._database.path)


def test_entries_are_found_before_their_postings_are_written(library, monkeypatch):
    """And one that is deleted, or linked to another line, while they are being written is not lost or left behind."""
    catch_up, write = filing.catch_up, library._database.write
    monkeypatch.setattr(filing, "catch_up", lambda *_, **__: None)
    store(library, "a", [seen("first line")])
    store(library, "b", [seen("other words")])
    assert (sizes(library)["postings"], len(library.search("first")), library.check()) == (0, 1, [])

    def interrupted(change):
        monkeypatch.setattr(library._database, "write", write)
        library.remove("b")
        store(library, "c", [seen("first line"), seen("second", y=125)])
        return write(change)

    monkeypatch.setattr(library._database, "write", interrupted)
    for _ in range(2):
        catch_up(library._database)
        assert (len(library.search("ne second")), library.check()) == (1, [])
    assert sizes(library)["unfiled"] == 0
