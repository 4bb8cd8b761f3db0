import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from framegrep import QueryError
from framegrep.spot.engine import THRESHOLD, Question
from framegrep.spot.neural.matcher import LineMatcher
from tests.stored import evidence

matcher = LineMatcher()


def score(query, *lines, **options):
    outcome = matcher.prepare(Question(query, **options)).match([evidence(line).content for line in lines])
    return max((match.score for match in outcome.matches), default=0)


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("cuban people", "WITH THE CUBAN PEOPLE."),
        ("cafe", "Café Noir"),
        ("CAFE\u0301", "cafe"),
        ("strasse", "Straße 5"),
        ("lodz", "Łódź"),
        ("abc123", "ＡＢＣ１２３"),
        ("ｶﾞｽ", "都市ガス"),
        ("us", "the U.S. stands"),
        ("dont", "don't"),
        ("LS15EBC", "LS15 EBC"),
        ("new york", "NEWYORKTIMES"),
        ("LS15EBC", "LSI5 EBC"),
        ("B0ST0N", "BOSTON"),
        ("hello", "heIIo"),
        ("illinois", "lllinois"),
        ("modern", "modem"),
        ("Gate 10", "Gate 1O"),
        ("capital", "CAPIT~OL"),
        ("capital", "CAPI~.TAL"),
        ("capital", "CAPI~JTAL"),
        ("Gate 12", "Gate 12, now"),
        ("Gate 12", "Gate 12B"),
        ("1000", "$1,000"),
        ("3,5", "3.5 km"),
        ("14-03-2026", "14.03.2026"),
        ("00:00:04", "00:00:04;10"),
        ("5551234", "555-1234"),
        ("Gate 12", "Gate 1 2"),
        ("Gate 12", "GATE12OPEN"),
        ("5", "No.5"),
        ("2026-03-14 09:26", "2026-03-1409:26:15"),
        ("牛奶", "要我帮你买点牛奶吗"),
        ("acme", "ACME™"),
    ],
)
def test_found(query, line):
    assert score(query, line) >= THRESHOLD


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("capital", "CAPITOL"),
        ("capital", "CA~B~XTAL"),
        ("cat", "c~ut"),
        ("Gate 12", "Gate 13"),
        ("Gate 12", "Gate 1~3"),
        ("Gate 12", "Gate 123"),
        ("Gate 12", "Gate 1~32"),
        ("Gate 12", "Gate 12.5"),
        ("Gate 12", "Gate 1.2"),
        ("Gate 1.2", "Gate 12"),
        ("Gate 15", "GATE ISLAND"),
        ("12", "312"),
        ("21", "score 2-1"),
        ("Gate 12", "Gate 1/2"),
        ("Gate 12", "Gate 12O"),
        ("192.168.1.1", "192.168.11"),
        ("5", "up .5"),
        (".5", "up 5"),
        ("25", "3.25"),
        ("000", "1,000"),
        ("1/11", "11/1"),
        ("505", "SOS"),
        ("10", "hello"),
        ("mail", "mall"),
        ("mall", "MAIL"),
        ("ear", "the art"),
        ("for", "foam"),
        ("ハ", "パン"),
    ],
)
def test_not_found(query, line):
    assert score(query, line) == 0
    assert score(query, line, min_score=0) < THRESHOLD


def test_whole_words_rank_above_parts_and_clear_above_forgiven():
    lines = ["a station", "a stat1on", "a stat~uon", "stations", "substations", "nation", "xyz"]
    scores = [score("station", line, min_score=0) for line in lines]
    assert scores[0] == 1
    assert scores == sorted(set(scores), reverse=True)


def test_word():
    assert score("art", "modern art", word=True) == 1
    assert score("art", "party", word=True) == 0
    assert score("牛奶", "买牛奶吗", word=True) == score("牛奶", "买牛奶吗", word=True, exact=True) == 1
    assert score("art", "party", word=True, exact=True) == 0


def test_exact():
    assert score("Café  Noir", "Le Café Noir", exact=True) == 1
    assert score("€", "5 €", exact=True) == 1
    assert score("Café Noir", "Le Café", "Noir", exact=True) == 1
    for line in ("cafe Noir", "CAFÉ NOIR", "CaféNoir"):
        assert score("Café Noir", line, exact=True) == 0
    assert score("Gate 12", "Gate 123", exact=True) == 0


def test_regex():
    assert score(r"[a-z]{2}\d\d ?[a-z]{3}", "LS15 EBC", regex=True) == 1
    assert score(r"[a-z]{2}\d\d", "LS15", regex=True, exact=True) == 0
    assert score("x*", "abc", regex=True) == 0


@pytest.mark.parametrize(
    ("question", "message"),
    [(Question("?!"), "no letter or digit"), (Question("(", regex=True), "bad regular expression")],
)
def test_refused(question, message):
    with pytest.raises(QueryError, match=message):
        matcher.prepare(question)


def test_runaway_regex_is_stopped():
    with pytest.raises(QueryError, match="took over"):
        score(r"(a|aa)+\1b", "a" * 200, regex=True)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Gate 12", "GATE12", True),
        ("harbour", "harb~aur", True),
        ("harbour", "harbaur", False),
        ("Gate 12", "Gate 1~3", False),
        ("1.25", "125", False),
    ],
)
def test_same(a, b, same):
    assert matcher.same(evidence(a).content, evidence(b).content) is same


def test_trim_keeps_whole_words():
    kept, box = matcher.trim(evidence("ng one two thr"), 0.1, 0.9)
    assert matcher.text(kept.content) == "one two"
    assert (box.x0, box.x1) == pytest.approx((2.5 / 14, 10.5 / 14), abs=1e-3)
    assert matcher.trim(evidence("word"), 0, 0.5) is None


LETTERS = st.lists(st.sampled_from([*"aeb8l1Im .", "rn", "~a", "~e"]), min_size=1, max_size=12).map("".join)


@settings(max_examples=400)
@given(LETTERS, LETTERS, LETTERS, st.sampled_from([0.5, 0.6, 0.7, 0.8]))
def test_sieves_lose_no_match(before, query, other, least):
    """The line holds a part of the query, so that it is often near it."""
    assume(any(map(str.isalnum, asked := query.replace("~", ""))))
    prepared = matcher.prepare(Question(asked, least))
    for text in (before + query[:-2].rstrip("~") + other, before + query[: len(query) // 2].rstrip("~"), other):
        outcome = prepared.match([content := evidence(text).content])
        close, loose = prepared.rank([(b"key", content)])
        assert bool(close) == (outcome.runs_on or any(match.score >= 0.8 for match in outcome.matches))
        assert {m for m in outcome.matches if least <= m.score < 0.8} <= {match for match, _ in loose}
