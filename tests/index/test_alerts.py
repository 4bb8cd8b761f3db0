"""Live sightings and their alerts, on sightings made by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import framegrep
from framegrep.index import catalog, listings, live, readings, sightings, standing
from framegrep.index.listings import Listing
from framegrep.service.alerts import numbered
from framegrep.spot.engine import Question
from tests.stored import SETTINGS, seen

ZERO = 1_700_000_000


class Feed:
    """Stands where a tracker does. Times count from ZERO."""

    def __init__(self, library, *queries, name="cam"):
        self.database, self.alerts, self.since = library._database, [], 0
        self.database.write(lambda txn: listings.put(txn, Listing(name, "rtsp://x", listings.STREAM, ZERO)))
        self.run, _ = self.database.write(lambda txn: catalog.begin_live(txn, name, SETTINGS, ZERO))
        self.queries = [Question(query) for query in queries]
        with self.database.read() as txn:
            self.questions = standing.Questions(catalog.matcher(txn))
        for question in self.queries:
            self.questions.add(question)
        self.restart(0)

    def restart(self, since):
        self.writer, self.since = live.Writer(self.run, self._write), since

    def _write(self, change):
        def with_alerts(txn):
            raised = self.questions.raised(txn, change(txn))
            return numbered(each for found in raised.values() for each in found)

        self.alerts += self.database.write(with_alerts)

    def show(self, until, showing, ended=None):
        """Tracks are (text, start) and perhaps y; ended ones (text, start, end). Returns the queries raised."""
        count = len(self.alerts)
        now = {
            t: seen(text, ZERO + start, ZERO + until, y=y[0] if y else 100) for t, (text, start, *y) in showing.items()
        }
        gone = {t: seen(text, ZERO + start, ZERO + end) for t, (text, start, end) in (ended or {}).items()}
        self.writer.commit(live.Update(ZERO + self.since, ZERO + until, "offline", now, gone, {}))
        return [hit.query for _, hit in self.alerts[count:]]

    def replay(self, since):
        with self.database.read() as txn:
            after = max(since - readings.IDS, 0)
            raised = [each for q in self.queries for each in standing.replay(txn, q, after, lambda _: True)]
        return [(number, hit.query, hit.start) for number, hit in numbered(raised) if number > since]


def periods(hits):
    return [(hit.start - ZERO, hit.end - ZERO) for hit in hits]


def test_one_alert_as_it_appears_and_searchable_while_open(library):
    feed = Feed(library, "gate 12", "gate 13")
    assert feed.show(1, {1: ("Gate 12", 0.5)}) == ["gate 12"]
    assert feed.alerts[0][1].end is None
    assert feed.show(2, {1: ("Gate 12", 0.5)}) == []
    assert periods(library.search("gate 12")) == [(0.5, 2)]
    assert feed.show(3, {}, {1: ("Gate 12", 0.5, 2.5)}) == []
    assert feed.show(4, {2: ("Gate 12", 3.5)}) == ["gate 12"]
    assert periods(library.search("gate 12")) == [(0.5, 2.5), (3.5, 4)]
    assert library.check() == []


def test_a_clearer_reading_raises_only_what_is_new(library):
    feed = Feed(library, "police", "KX47PLM")
    assert feed.show(1, {1: ("POLICE KK4", 0)}) == ["police"]
    assert feed.show(2, {1: ("POLICE KX47 PLM", 0)}) == ["KX47PLM"]
    assert [query for _, query, _ in feed.replay(feed.alerts[0][0])] == ["KX47PLM"]
    assert len(library.sightings("cam")) == 1


def test_a_phrase_is_raised_when_its_last_line_comes(library):
    feed = Feed(library, "mind the gap")
    assert feed.show(1, {1: ("please mind", 0)}) == []
    assert feed.show(2, {1: ("please mind", 0), 2: ("the", 1.5, 125)}) == []
    assert feed.show(3, {1: ("please mind", 0), 2: ("the", 1.5, 125), 3: ("gap", 2.5, 150)}) == ["mind the gap"]


@pytest.mark.parametrize("new_tracker", [False, True])
def test_words_beside_a_ticking_clock_are_one_appearance_across_a_gap(library, new_tracker):
    feed = Feed(library, "dock")
    assert feed.show(1, {0: ("DOCK 00", 0)}) == ["dock"]
    for second in range(1, 20):
        assert not feed.show(
            second + 1, {second: (f"DOCK {second}", second)}, {second - 1: (f"DOCK {second - 1}", second - 1, second)}
        )
    feed.restart(500) if new_tracker else setattr(feed, "since", 500)
    assert feed.show(501, {20: ("DOCK 500", 500)}, {} if new_tracker else {19: ("DOCK 19", 19, 20)}) == []
    assert len(feed.replay(0)) == 1
    assert [(*periods([gap])[0], gap.cause) for gap in library.unread("cam", ZERO + 10, ZERO + 30)] == [
        (20, 500, "offline")
    ]
    assert library.unread("cam", ZERO + 1, ZERO + 19) == []


def test_a_search_says_what_was_not_read(library, caplog):
    feed = Feed(library)
    feed.show(10, {})
    feed.restart(60)
    feed.show(70, {})
    for start, end, said in (
        (1, 9, None),
        (20, 30, "offline"),
        (100, 200, "not read since"),
        (-50, -40, "not read before"),
    ):
        caplog.clear()
        assert library.search("word", start=ZERO + start, end=ZERO + end) == []
        assert [said in message for message in caplog.messages] == [True] * bool(said)


def test_periods_and_retention_in_a_long_history(library):
    feed = Feed(library)
    for n in range(40):
        ended = {n: (f"caption {n}", 20 * n - 19, 20 * n - 5)} if n else {}
        feed.show(20 * n + 2, {0: ("LOGO", 0, 125), n + 1: (f"caption {n + 1}", 20 * n + 1)}, ended)
    assert [line.text for line in library.sightings("cam", ZERO + 410, ZERO + 425)] == [
        "LOGO",
        "caption 21",
        "caption 22",
    ]
    live.expire(library._database, feed.run, ZERO + 750)
    assert [line.text for line in library.sightings("cam")] == ["LOGO", "caption 38", "caption 39", "caption 40"]
    assert (library.sources()[0].sightings, library.check()) == (4, [])
    assert library.unread("cam", ZERO + 100, ZERO + 200)[0].cause == "before its history begins"


def test_removal_stops_a_camera_and_only_a_purge_deletes_its_history(library):
    feed = Feed(library)
    feed.restart(5)
    feed.show(100, {1: ("evidence", 6)})
    library.remove("cam")
    assert (library.sources()[0].state, len(library.search("evidence"))) == ("stopped", 1)
    library.remove("cam", purge=True)
    with library._database.read() as txn:
        assert not any(map(len, (txn.sightings, txn.gaps, txn.minutes, txn.readings, txn.listings, txn.postings)))


WORDS = st.sampled_from(["alpha", "bravo", "alpha bravo", "bravo bravo", "delta"])


@given(st.lists(st.tuples(WORDS, st.sampled_from([0, 0.1, 2])), min_size=1, max_size=8))
def test_alerts_are_the_hits_and_a_replay_is_what_was_sent(tmp_path_factory, captions):
    with framegrep.open(tmp_path_factory.mktemp("db")) as library:
        feed, time = Feed(library, "alpha", "bravo", "alpha bravo"), 0
        for track, (text, pause) in enumerate(captions):
            time += pause
            feed.show(time + 0.5, {track: (text, time)})
            feed.show(time + 1, {}, {track: (text, time, time + 1)})
            time += 1
        sent = [(number, hit.query, hit.start) for number, hit in feed.alerts]
        hits = [(hit.query, hit.start) for question in feed.queries for hit in library.search(question.text)]
        assert sorted(each[1:] for each in sent) == sorted(hits)
        for count, since in enumerate([0, *(number for number, _, _ in sent)]):
            assert feed.replay(since) == sent[count:]


@pytest.mark.parametrize("most", [0, 5000])
def test_a_replay_reads_only_what_was_missed(library, monkeypatch, most):
    feed = Feed(library, "dock")
    for n in range(100):
        feed.show(30 * n + 2, {n: (f"dock {n}", 30 * n + 1)})
    loaded, load = [], sightings.load
    monkeypatch.setattr(standing, "MOST_SCANNED", most)
    monkeypatch.setattr(sightings, "load", lambda txn, key: loaded.append(key) or load(txn, key))
    assert [start - ZERO for _, _, start in feed.replay(feed.alerts[97][0])] == [2941, 2971]
    assert len(loaded) < 10
