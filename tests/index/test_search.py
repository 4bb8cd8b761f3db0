import itertools
import random
import tempfile
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import framegrep
from framegrep import Box
from framegrep.index import candidates, search, walk
from framegrep.index.database import Table
from framegrep.sighting import Motion
from framegrep.spot.engine import Question
from tests.stored import seen, store


def periods(hits):
    return [(hit.start, hit.end) for hit in hits]


def test_hit_has_the_box_of_the_words_and_the_whole_line(library):
    store(library, "a", [seen("with the cuban people now", 2, 5, time=3)])
    (hit,) = library.search("Cuban People")
    assert hit[:8] == ("Cuban People", "a", "1-0", 2, 5, 3, 1, "with the cuban people now")
    assert hit.box == pytest.approx((190, 100, 310, 120), abs=3)


def test_words_are_one_hit_while_the_line_changes(library):
    store(library, "a", [seen("Lions 0", 0, 3), seen("Lions 1", 3, 8), seen("Lions 1", 12, 14)])
    assert periods(library.search("lions")) == [(0, 8), (12, 14)]
    assert periods(library.search("lions 0")) == [(0, 3)]


def test_each_text_that_a_pattern_matches_is_its_own_hit(library):
    store(library, "a", [seen("Count 1 a", 0, 1), seen("Count 1 b", 1, 2), seen("Count 2 b", 2, 3)])
    assert periods(library.search(r"count \d", regex=True)) == [(0, 2), (2, 3)]


def test_two_places_are_two_hits(library):
    store(library, "a", [seen("stop and stop"), seen("stop", y=400)])
    assert len(library.search("stop")) == 3


def test_phrase_over_lines(library):
    lines = [seen("OTTERS", 0, 9), seen("CROSSING", 2, 9, y=125), seen("NEXT", 2, 7, y=150), seen("6", 2, 7, 150, 150)]
    store(library, "a", [*lines, seen("MILES", 2, 7, y=400)])
    (hit,) = library.search("otters crossing next 6")
    assert (hit.start, hit.end, hit.text, hit.box) == (2, 7, "OTTERS CROSSING NEXT 6", (100, 100, 180, 170))
    for query in ("crossing otters", "otters next", "6 miles"):
        assert library.search(query) == []


def test_lines_that_never_show_together_make_no_phrase(library):
    store(library, "a", [seen("red", 0, 2), seen("alert", 2, 4, y=125)])
    assert library.search("red alert") == []


def test_ticker_words_have_their_own_times(library):
    view = Box(0, 0, 1000, 500)  # at 100 pixels a second
    first = seen("alpha bravo ", 0, 11.2, 880, motion=Motion((120, 0), (-1000, 0), view), time=1.2)
    second = seen("charlie", 1.2, 11.9, 930, motion=Motion((70, 0), (-1000, 0), view), time=1.9)
    store(library, "a", [first, second])
    for query, period in {"alpha": (0, 10.5), "bravo": (0.6, 11.1), "bravo charlie": (0.6, 11.9)}.items():
        assert periods(library.search(query)) == [pytest.approx(period, abs=0.05)]


def test_filters_come_before_the_limit(library):
    for name in ("b", "a"):
        store(library, name, [seen("news", 0, 1), seen("newsroom", 5, 6), seen("news", 10, 11)])

    def found(**options):
        return [(hit.source, hit.start) for hit in library.search("news", **options)]

    assert found() == [("a", 0), ("a", 10), ("b", 0), ("b", 10), ("a", 5), ("b", 5)]
    assert found(source="b", start=4, limit=1) == [("b", 10)]
    assert found(start=1, end=9.9) == [("a", 5), ("b", 5)]
    assert found(sort="time", limit=3) == [("a", 0), ("a", 5), ("a", 10)]
    assert found(sort="newest", limit=3) == [("a", 10), ("b", 10), ("a", 5)]
    assert found(word=True, source=["b"]) == found(min_score=0.95, source="b") == [("b", 0), ("b", 10)]


def test_among_still_images_larger_text_goes_first(library):
    for name, height in (("a", 12), ("b", 30), ("c", 60), ("d", 90)):
        store(library, name, [seen("hotel", 0, 0)._replace(quad=Box(0, 0, 500, height).quad)])
    assert [(hit.source, hit.score) for hit in library.search("hotel")] == [
        ("c", 1),
        ("d", 1),
        ("b", 0.996),
        ("a", 0.992),
    ]


def test_loose_matches_rank_below_and_lengthen_nothing(library):
    store(library, "a", [seen("Gate 12", 0, 2), seen("Gate 13", 2, 4), seen("zzz", 9, 10)])
    assert periods(library.search("gate 12", min_score=0.6)) == [(0, 2), (2, 4)]
    assert periods(library.search("gate 12", min_score=0)) == [(0, 2), (2, 4), (9, 10)]


@pytest.mark.parametrize("query", ["w17", "item w17", "牛奶"])
def test_ordinary_query_reads_few_entries(library, monkeypatch, query):
    store(library, "a", [seen(f"item w{n} 牛奶"[: None if n == 17 else -3], n / 50, n / 50 + 0.01) for n in range(900)])
    reads, get, items = [], Table.get, Table.items
    monkeypatch.setattr(Table, "items", lambda *given: (reads.append(item) or item for item in items(*given)))
    monkeypatch.setattr(Table, "get", lambda table, key: reads.append(key) or get(table, key))
    assert len(library.search(query)) == 1
    assert len(reads) < 50


PIECES = ["a", "b", "e", "l", "I", "1", "2", "m", "rn", "ß", "~a", "~x", "~m", "~2", " ", ".", "牛", "奶", "é"]
LINES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(lambda pieces: "".join(pieces).strip() or "a")


@settings(max_examples=150)
@given(st.lists(LINES, min_size=1, max_size=6), st.randoms(use_true_random=True))
def test_index_returns_what_a_scan_would(lines, random):
    with tempfile.TemporaryDirectory() as folder, framegrep.open(folder) as library:
        store(library, "a", [seen(line, y=25 * row) for row, line in enumerate(lines)])
        store(library, "b", [seen(lines[0])])
        for _ in range(30):
            # Part of the text, with the unsure characters kept, changed or dropped.
            text = " ".join(lines)
            for mark in ("~a", "~x", "~m", "~2"):
                text = text.replace(mark, random.choice([mark[1], "e", ""]))
            first = random.randrange(len(text) + 1)
            query = text[first : first + random.randrange(2, 14)]
            if any(char.isalnum() for char in query):
                question = Question(query, word=random.random() < 0.2, exact=random.random() < 0.2)
                with library._database.read() as txn:
                    scanned = search.search(txn, question, search.Scope(), scan=True)
                    assert search.search(txn, question, search.Scope()) == scanned
                    assert search.search(txn, question, search.Scope(limit=2)) == scanned[:2]
                    # The ways that a large index takes.
                    with mock.patch.multiple(candidates, FEW=0, LOADING_NUMPY=0, REST_ENTRIES=100):
                        assert search.search(txn, question, search.Scope()) == scanned


TEXTS = st.lists(st.sampled_from([*PIECES, "ab", "ab", "Ab", "8", "-", "_"]), min_size=1, max_size=5).map("".join)


@given(
    st.lists(st.tuples(TEXTS, TEXTS), min_size=3, max_size=6), st.sampled_from(["a", "ab", "bab", "rn", "ab 1", "abel"])
)
def test_a_limit_gives_the_first_of_all_the_hits(tmp_path_factory, sources, query):
    with framegrep.open(tmp_path_factory.mktemp("db")) as library:
        store(library, "0", [seen(f"x{query}x"), seen(f"{query}x", 2, 3)])
        for number, (upper, lower) in enumerate(sources, 1):
            store(library, str(number), [seen(upper), seen(lower, y=125)])
        everything = library.search(query)
        assert [library.search(query, limit=n) for n in (1, 2, 3)] == [everything[:n] for n in (1, 2, 3)]


@pytest.mark.parametrize("seed", range(4))
def test_every_way_of_walking_gives_the_first_hits(library, monkeypatch, seed):
    """Common and rare words, whose appearances last over several lines, in long and short sources."""
    monkeypatch.setattr(walk, "STRIDE", 7)
    dice, words = random.Random(seed), ["the", "theme", "bathe", "rare", "news", "x1"]
    for name in dice.sample("abcdef", 6):
        lines = [
            seen(
                " ".join(dice.choices(words, (30, 5, 5, 1, 9, 9), k=2)),
                start,
                start + dice.choice((0.5, 1, 6)),
                y=300 * row,
            )
            for start in range(0, dice.choice((3, 20)))
            for row in range(3)
        ]
        store(library, name, lines)
    for query, sort in itertools.product([*words, "bat", "the news"], ("score", "time")):
        everything = library.search(query, sort=sort, start=2)
        for limit in (1, 3, 10, 40):
            assert library.search(query, sort=sort, start=2, limit=limit) == everything[:limit], (query, limit)
