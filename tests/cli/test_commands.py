import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

import framegrep
from footage import example
from framegrep.timing import moment
from tests.stored import seen, store

VIDEO = Path("examples/harbour.mp4").resolve()


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="module")
def db(tmp_path_factory, run, model):
    folder = tmp_path_factory.mktemp("db")
    done = run("search", "gate 12", VIDEO, "--model", model, "--db", folder)
    source, start, end, score, _, text = done.stdout.rstrip("\n").split("\t")
    assert (source, start, end, score) == (str(VIDEO), "0:00:04.000", "0:00:07.000", "1.00")
    assert text == "Now boarding at Gate 12"
    return "--db", folder


def test_json_hit(run, db):
    (hit,) = objects(run("search", "KX47PLM", "--json", *db))
    assert list(hit) == ["query", "source", "sighting", "start", "end", "time", "score", "text", "box", "quad"]
    assert (hit["start"], hit["end"]) == (2, 6)
    assert hit["box"] == pytest.approx(example.TEXTS[4].box("KX47 PLM", hit["time"]), abs=18)


def test_options_reach_the_search(run, db):
    def texts(*arguments, status=0):
        return [hit["text"][-7:] for hit in objects(run("search", *arguments, "--json", *db, status=status))]

    assert texts(r"gate \d+", "--regex", "--sort", "newest") == ["Gate 13", "Gate 12"]
    assert texts(r"gate \d+", "--regex", "--from", "0:00:08", "--source", "harbour.mp4") == ["Gate 13"]
    assert texts(r"gate \d+", "--regex", "--to", "5") == ["Gate 12"]
    assert texts("gate 12", "--min-score", "0", "--limit", "2") == ["Gate 12", "Gate 13"]
    assert texts("board", "--word", status=1) == texts("gate 12", "--exact", status=1) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_query_file_as_windows_saves_it(run, db, tmp_path, encoding):
    (tmp_path / "q").write_bytes("mind the gáp \r\n\r\nabsent\r\nlighthouse".encode(encoding))
    found = objects(run("search", "-f", tmp_path / "q", "--json", *db))
    assert [hit["query"] for hit in found] == ["mind the gáp", "lighthouse"]


def test_bad_line_in_a_query_file_costs_only_itself(run, db):
    assert "lighthouse" in run("search", "-f", "-", *db, input="---\nlighthouse\n", status=2).stdout


def test_search_loads_no_network_or_decoder(run, db):
    done = run("search", "ferry", *db, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "lmdb" in loaded
    assert not loaded & {"av", "openvino", "numpy", "cv2", "asyncio", "rich"}


def test_search_with_paths_searches_only_those(run, db, model, tmp_path):
    run("frame", VIDEO, "5", "-o", tmp_path / "still.png", *db)
    assert cv2.imread(tmp_path / "still.png").shape == (540, 960, 3)
    done = run("search", "gate 12", tmp_path / "still.png", "nowhere.mp4", "--model", model, "--json", *db, status=2)
    assert [hit["source"] for hit in objects(done)] == [str(tmp_path / "still.png")]
    assert done.stderr == f"framegrep: {Path.cwd()}/nowhere.mp4: No such file or directory\n"
    assert len(objects(run("sources", "--json", *db))) == 2
    run("sources", "remove", tmp_path / "still.png", *db)
    assert [source["name"] for source in objects(run("sources", "--json", *db))] == [str(VIDEO)]
    assert (tmp_path / "still.png").exists()
    assert run("check", *db).stdout.startswith("ok: 1 source")


def test_export(run, db, tmp_path):
    assert "00:00:04,000 --> 00:00:07,000\nNow boarding at Gate 12\n\n" in run("export", VIDEO, *db).stdout
    run("export", VIDEO, "-o", tmp_path / "out.vtt", *db)
    assert (tmp_path / "out.vtt").read_text().startswith("WEBVTT\n\n00:00:00.000 -->")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", " "], "the query is empty"),
        (["search", "x" * 1001], "limit of 1000"),
        (["search", "a", "--from", "noon"], "bad time"),
        (["search", "a", "--from", "9", "--to", "1"], "ends before"),
        (["search", "a", "--min-score", "nan"], "from 0 to 1"),
        (["search", "a", "--limit", "0"], "1 or more"),
        (["search", "a", "--sort", "size"], "unknown order"),
        (["search", "a", "--source", "other.mp4"], "not in the index"),
        (["search", "-f", "nowhere.txt"], "No such file"),
        (["search", "-f", VIDEO], "not UTF-8"),
        (["index", VIDEO, "--region", "1,2,3"], "bad region"),
        (["index", VIDEO, "--region", "1,2,0,4"], "bad region"),
        (["index", VIDEO, "--preset", "slow"], "unknown preset"),
        (["index", VIDEO, "--model", "nowhere"], "unknown model"),
        (["frame", VIDEO, "99", "-o", "x.jpg"], "it ends at 12 s"),
        (["frame", VIDEO, "1", "-o", "x.pdf"], "cannot write a picture as .pdf"),
        (["frame", VIDEO, "1", "-o", "nowhere/x.jpg"], "No such file"),
        (["export", VIDEO, "--format", "doc"], "unknown format"),
        (["export", VIDEO, "--format", "csv", "-o", VIDEO], "not overwritten"),
    ],
)
def test_bad_input_gets_one_line(run, db, arguments, message):
    done = run(*arguments, *db, status=2)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert message in done.stderr


def test_search_makes_no_database(run, tmp_path):
    assert "nothing has been indexed" in run("search", "a", "--db", tmp_path / "typo", status=2).stderr
    assert not (tmp_path / "typo").exists()


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "framegrep", *map(str, arguments)]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": "120"}):
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError, match="Input/output"):  # noqa: PTH123
            while True:
                shown += screen.read(4096)
    return shown.decode()


def test_terminal_shows_progress_then_hits(model, tmp_path):
    shown = on_terminal("search", "gate 13", VIDEO, "--model", model, "--db", tmp_path)
    for part in ("× real time", " left", "examples/harbour.mp4", "0:00:07.000 - 0:00:10.000", "at Gate 13"):
        assert part in shown


def test_text_is_never_a_control_code(run, tmp_path):
    with framegrep.open(tmp_path) as library:
        store(library, "[red]a\x1b]0;title\x07\n", [seen("word \x1b[2J\ttab")])
    for command in (["search", "word"], ["sources"]):
        piped, shown = run(*command, "--db", tmp_path).stdout, on_terminal(*command, "--db", tmp_path)
        assert piped.count("\n") == 1
        for text in (piped, shown):
            assert "[red]a\\x1b]0;title\\x07\\n" in text
            assert "\x1b[2J" not in text


def test_exports_and_usage_errors_send_a_terminal_no_control_code(tmp_path):
    with framegrep.open(tmp_path) as library:
        store(library, "a", [seen("word \x1b[2J")])
    for command in (["export", "a"], ["export", "a", "--format", "csv"], ["index", "--\x1b[2J"], ["check", "\x1b[2J"]):
        shown = on_terminal(*command, "--db", tmp_path)
        assert "[2J" in shown
        assert "\x1b[2J" not in shown


def test_closed_pipe_is_quiet(tmp_path):
    with framegrep.open(tmp_path) as library:
        store(library, "a" * 200, [seen("word", n / 100, n / 100 + 0.001, x=100 * n) for n in range(1000)])
    command = f"{sys.executable} -m framegrep search word --db {tmp_path} | head -1"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


@pytest.mark.parametrize(
    ("text", "value"), [("83.5", 83.5), ("1:23.5", 83.5), ("01:02:03,250", 3723.25), ("90:00", 5400)]
)
def test_times(text, value):
    assert moment(text) == value
