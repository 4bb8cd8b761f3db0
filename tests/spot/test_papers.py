"""The engines that do not read, through the same interfaces as the others."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import framegrep
from footage.render import Text, film, landscape, picture, plain, write_video
from framegrep.index import search
from framegrep.spot import attributes, characters, letters
from framegrep.spot.attributes.labels import Pyramid
from framegrep.spot.engine import Question
from harness.cameras import Camera, MediaMtx, Scene
from harness.serving import Served, receive
from tests.programs import program

ENGINES = "attributes", "characters"
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
CAPTIONS = [
    Text("Now open at Gate 12", 60, 280, 0.4, 1.6, plate=BLACK),
    Text("Now open at Gate 13", 60, 280, 1.6, 2.8, plate=BLACK),
    Text("HARBOUR", 330, 60, 1.0, 2.4, size=44, colour=BLACK, plate=WHITE),
]
SIGNS = {
    "capitol": [Text("CAPITOL THEATRE", 40, 60, size=48, colour=BLACK, plate=WHITE)],
    "market": [Text("Riverside", 200, 80, size=44, plate=BLACK), Text("Market Hall", 200, 135, size=44, plate=BLACK)],
    "numbers": [Text("Room 123", 40, 40, size=40, plate=BLACK), Text("Buzz", 380, 240, size=40, plate=BLACK)],
    "hue": [Text("Pharmacy", 120, 150, size=50, colour=(0, 0, 255), plate=(0, 130, 0))],
    "empty": [],
}


@pytest.fixture(scope="module", params=ENGINES)
def indexed(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp(request.param)
    write_video(folder / "film.mp4", film(CAPTIONS, landscape(640, 360, speed=0), 3.2))
    for seed, (name, texts) in enumerate(SIGNS.items()):
        cv2.imwrite(folder / f"{name}.png", picture(texts, landscape(640, 360, seed)))
    with framegrep.open(folder / ".db") as library:
        assert not library.add(folder, model=request.param).failed
        yield library, folder, request.param


def names(hits):
    return [Path(hit.source).stem for hit in hits]


def test_word_in_a_video_to_the_frame(indexed):
    library = indexed[0]
    (hit,) = library.search("harbour")
    assert (hit.start, hit.end, hit.text) == (1.0, 2.4, None)
    assert hit.box == pytest.approx(CAPTIONS[2].box("HARBOUR", 1), abs=10)
    assert [(hit.start, hit.end) for hit in library.search("open")] == [(0.4, 2.8)]
    assert [(hit.start, hit.end) for hit in library.search("gate 12")] == [(0.4, 1.6)]
    assert [(hit.start, hit.end) for hit in library.search("Gate 13")] == [(1.6, 2.8)]
    assert len(library.search("gate 12", word=True)) == 1
    assert library.check() == []


def test_threshold_means_what_it_does_with_a_reader(indexed):
    library = indexed[0]
    assert names(library.search("Capitól")) == ["capitol"]
    assert names(library.search("room 123")) == ["numbers"]
    assert names(library.search("riverside market")) == ["market"]  # over two lines
    for absent in ("capital", "room 12", "room 23", "room 128", "gate 14", "hospital", "theatre capitol"):
        assert library.search(absent) == [], absent
    (near, *_) = library.search("capital", min_score=0.45)
    assert names([near]) == ["capitol"]
    assert near.score < 0.8


def test_word_without_indexed_grams_is_found_by_a_scan(indexed):
    assert names(indexed[0].search("buzz")) == ["numbers"]


def test_index_returns_what_a_scan_does(indexed):
    dice, words = (
        random.Random(0),
        ["harbour", "gate 12", "riverside market", "theatre", "room", "12", "at", "now open"],
    )
    queries = [*words, *(dice.choice(letters.rivals(word.replace(" ", ""))) for word in words * 3)]
    with indexed[0]._database.read() as txn:
        answers = [[search.search(txn, Question(q), search.Scope(), scan=scan) for q in queries] for scan in (0, 1)]
    assert answers[0] == answers[1]
    assert all(answers[0][: len(words)])


def test_loose_search_ranks_and_reads_the_top_of_each_gram(indexed):
    library = indexed[0]
    everything, top = (library.search("theatre", min_score=0, depth=depth) for depth in (None, 1))
    assert [hit.score for hit in everything] == sorted((hit.score for hit in everything), reverse=True)
    assert everything[:3] == library.search("theatre", min_score=0, limit=3)
    assert top[0].quad.overlap(everything[0].quad) > 0.8
    assert len(top) < len(everything)


def test_ranks(indexed):
    library, _, engine = indexed
    if engine == "attributes":
        with pytest.raises(framegrep.QueryError, match="--model characters"):
            library.search("market", rank="rso")
        return
    # Its letters are all there; so are its pairs, but not in one chain.
    found = {
        rank: [query for query in ("market", "tekram", "ketmar") if library.search(query, rank=rank)]
        for rank in ("presence", "rso", "rsp")
    }
    assert found == {"presence": ["market", "tekram", "ketmar"], "rso": ["market"], "rsp": ["market"]}


def test_query_by_example(indexed, run, tmp_path):
    library, folder, engine = indexed
    least = 0.8 if engine == "attributes" else 0.5  # the other must spell the word, and may slip
    cv2.imwrite(tmp_path / "tight.png", Text("Theatre", 0, 0, size=30, plate=(90, 20, 20)).sprite[8:-6, 4:-4, :3])
    cv2.imwrite(
        tmp_path / "loose.png", picture([Text("Theatre", 40, 30, size=30, plate=BLACK)], plain(220, 110, BLACK))
    )
    assert names(library.search(like=tmp_path / "tight.png", min_score=least, limit=1)) == ["capitol"]
    done = run(
        "search", "--like", tmp_path / "loose.png", "--json", "--min-score", least, "--limit", 1, "--db", folder / ".db"
    )
    assert Path(json.loads(done.stdout)["source"]).stem == "capitol"
    cv2.imwrite(tmp_path / "blank.png", plain(80, 40)(0))
    for file, message in ((tmp_path / "blank.png", "no word was found"), (folder / "film.mp4", "it is a video")):
        with pytest.raises(framegrep.SourceError, match=message):
            library.search(like=file)


def test_reader_reads_the_example(library, model, tmp_path):
    cv2.imwrite(tmp_path / "sign.png", picture(SIGNS["market"], plain(640, 360)))
    cv2.imwrite(tmp_path / "word.png", Text("MARKET", 0, 0, size=30, plate=BLACK).sprite[..., :3])
    library.add(tmp_path / "sign.png", model=model)
    assert [(hit.query, hit.text) for hit in library.search(like=tmp_path / "word.png")] == [("MARKET", "Market Hall")]


def test_what_needs_text_is_refused(indexed):
    library, folder, _ = indexed
    for options in ({"exact": True}, {"regex": True}):
        with pytest.raises(framegrep.QueryError, match="does not read"):
            library.search("harbour", **options)
    with pytest.raises(framegrep.OptionError, match="no subtitles"):
        library.export(folder / "film.mp4")
    assert library.search("гавань") == []


def test_one_kind_of_evidence(indexed, run, model, tmp_path):
    _, folder, engine = indexed
    db, sign = ("--db", tmp_path / "db"), shutil.copy(folder / "capitol.png", tmp_path)
    run("index", folder / "market.png", "--model", engine, *db)
    (message,) = run("index", sign, folder / "hue.png", "--model", model, *db, status=2).stderr.splitlines()
    assert f"indexed with {engine}" in message
    assert "--db" in message
    assert message in run("search", "market", "--model", model, *db, status=2).stderr
    assert run("search", "capitol", sign, *db).stdout  # the database's own engine is the default
    run("sources", "remove", sign, folder / "market.png", *db)
    assert "CAPITOL" in run("search", "capitol", sign, "--model", model, *db).stdout


@pytest.mark.parametrize("engine", ENGINES)
def test_alert_from_a_live_stream(engine, tmp_path):
    scene = Scene()
    with (
        MediaMtx(program("mediamtx"), tmp_path) as mediamtx,
        Camera(mediamtx.url("a"), scene),
        Served(tmp_path / "db", f"cam={mediamtx.url('a')}", "--model", engine) as served,
        served.alerts(q="harbour") as socket,
    ):
        served.wait_for("cam", "live")
        shown = scene.show("Harbour closed")
        alert = receive(socket)
    assert (alert["source"], alert["text"], alert["end"]) == ("cam", None, None)
    assert alert["start"] == pytest.approx(shown, abs=1)


@pytest.mark.parametrize("engine", ENGINES)
def test_stored_evidence_still_matches(engine, tmp_path):
    """Those databases are never written again. New weights that cannot search them need a new kind of evidence."""
    stored = Path(__file__).parent.parent / "index" / f"{engine}-1"
    with framegrep.open(shutil.copytree(stored, tmp_path / "db")) as library:
        assert library.check() == []
        assert [len(library.search(query)) for query in ("capitol", "theatre", "capital")] == [1, 1, 0]


def test_search_loads_no_decoder(indexed):
    script = "import sys, framegrep; framegrep.open(sys.argv[1]).search('harbour'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, indexed[1] / ".db"], text=True).split()
    assert not {"av", "cv2", "scipy", "openvino"} & set(loaded)


@pytest.mark.parametrize("weights", [attributes.WEIGHTS, characters.WEIGHTS])
def test_weights_are_small_plain_arrays(weights):
    assert weights.stat().st_size <= 10_000_000
    with np.load(weights, allow_pickle=False) as stored:
        assert {stored[name].dtype.kind for name in stored} <= set("fU")


def test_phoc():
    first, second = Pyramid("beyond", (2,))("beyond").reshape(2, -1).tolist()
    assert (first, second) == ([1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1])
    assert Pyramid(["ey", "yo"], (2,))("beyond").tolist() == [1, 1, 0, 1]
