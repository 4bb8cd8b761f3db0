import asyncio
import os
import shutil
import signal
import subprocess
import sys
import time
import wave
from pathlib import Path

import cv2
import pytest

import framegrep
from footage.render import Text, film, picture, plain, write_video
from framegrep import limits
from framegrep.spot.neural.folder import BUILTIN

STOPS = [Text(f"Platform {n + 10}", 30, 60, 2 * n + 1, 2 * n + 2.6) for n in range(80)]


def sign(path, words):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(cv2.imencode(".png", picture([Text(words, 20, 40)], plain(320, 160)))[1])
    return path


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    texts = [*STOPS, Text("RAILWAY", 200, 5, size=20)]
    return write_video(tmp_path_factory.mktemp("long") / "long.ts", film(texts, plain(320, 160), 161, 10), 10)


def assert_whole(library):
    expected = [("RAILWAY", 0, 161), *((text.words, text.start, text.end) for text in STOPS)]
    (source,) = library.sources()
    assert [(line.text, line.start, line.end) for line in library.sightings(source.name)] == expected
    assert library.check() == []


def start_indexing(video, db, model):
    command = [sys.executable, "-m", "framegrep", "index", video, "--db", db, "--model", model, "--workers", "1"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.02)
    pytest.fail("timed out")


def children(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for task in tasks for child in task.read_text().split()]


def test_unchanged_is_skipped_and_changed_replaced(library, model, tmp_path):
    path = sign(tmp_path / "sign.png", "First words")
    assert library.add(path, model=model, preset="fast").indexed == [str(path)]
    assert library.add(path).unchanged == [str(path)]
    assert library.add(path, model=shutil.copytree(BUILTIN, tmp_path / "moved")).unchanged == [str(path)]
    assert library.sources()[0].model == str(tmp_path / "moved")
    sign(path, "Second words")
    with pytest.raises(framegrep.SourceError, match="changed since it was indexed"):
        library.frame(path, 0)
    assert library.add(path).indexed == [str(path)]
    assert [hit.text for hit in library.search("words")] == ["Second words"]
    assert library.sources()[0].preset == "fast"
    assert library.add(path, preset="balanced").indexed == [str(path)]
    path.write_bytes(b"ruined")
    assert library.add(path).failed
    path.unlink()
    assert [(source.state, source.sightings) for source in library.sources()] == [("missing", 1)]


def test_lost_model_costs_only_its_sources(library, tmp_path):
    old, folder = sign(tmp_path / "old.png", "Harbour"), shutil.copytree(BUILTIN, tmp_path / "model")
    library.add(old, model=folder)
    shutil.rmtree(folder)
    sign(old, "Quay side")
    report = library.add([old, sign(tmp_path / "new.png", "Ferry")])
    assert [source.state for source in library.sources()] == ["indexed", "changed"]
    assert "not available" in report.failed[0].cause


def test_interrupted_change_of_options_can_be_called_off(library, model, long_video):
    def interrupt(progress):
        if progress.seconds:
            raise InterruptedError

    library.add(long_video, model=model, preset="fast")
    with pytest.raises(InterruptedError):
        library.add(long_video, preset="thorough", progress=interrupt)
    assert library.sources()[0].state == "updating"
    assert library.add(long_video, preset="fast").unchanged == library.add(long_video).unchanged == [str(long_video)]
    assert library.sources()[0].state == "indexed"


def test_folders(library, model, tmp_path):
    wanted = [sign(tmp_path / "top" / name, "Harbour") for name in ("a b é 港.png", "deep/B.PNG", "odd\udcff:x.png")]
    for name in ("notes.txt", "._a.png", "code.ts"):
        (tmp_path / "top" / name).write_text("not a picture\n")
    (tmp_path / "top/deep/loop").symlink_to(tmp_path / "top")
    report = library.add([tmp_path / "top", wanted[0]], model=model)
    assert (sorted(report.indexed), report.failed) == (sorted(map(str, wanted)), [])
    assert len(library.search("harbour", source=tmp_path / "top/deep")) == 1


def test_bad_files_cost_only_themselves(library, model, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "noise.mp4").write_bytes(b"\x93noise" * 999)
    (tmp_path / "notes.txt").write_text("some words\n" * 999)
    (tmp_path / "cut.png").write_bytes(sign(tmp_path / "good.png", "Harbour").read_bytes()[:60])
    os.mkfifo(tmp_path / "pipe.mp4")
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    causes = {
        "empty.mp4": "the file is empty",
        "noise.mp4": "not a video or an image, or a damaged one",
        "notes.txt": "not a video or an image",
        "cut.png": "it is damaged, or past the limit of 134,217,728 pixels",
        "pipe.mp4": "not a regular file",
        "sound.wav": "it has sound but no video",
        "absent.mp4": "No such file or directory",
    }
    report = library.add([tmp_path / name for name in (*causes, "good.png")], model=model)
    assert {Path(name).name: cause for name, cause in report.failed} == causes
    assert [source.name for source in library.sources()] == report.indexed == [str(tmp_path / "good.png")]


def test_truncated_file_gives_what_it_holds(library, model, tmp_path, caplog):
    path = write_video(tmp_path / "cut.mkv", film(STOPS, plain(320, 160), 20, 10), 10)
    os.truncate(path, path.stat().st_size // 2)
    assert library.add(path, model=model).indexed
    assert "cut short" in caplog.text
    assert library.search("platform 10")


@pytest.mark.parametrize("fault", [signal.SIGSEGV, signal.SIGSTOP])
def test_crash_or_hang_costs_one_file(library, model, long_video, tmp_path, monkeypatch, fault):
    def strike(progress):
        if progress.seconds and not struck:
            struck.extend(
                pid for pid in children(os.getpid()) if b"worker" in Path(f"/proc/{pid}/cmdline").read_bytes()
            )
            os.kill(struck[0], fault)

    struck = []
    monkeypatch.setattr(limits, "SILENT_DECODER_SECONDS", 8 if fault == signal.SIGSTOP else 120)
    report = library.add([long_video, sign(tmp_path / "a.png", "Harbour")], model=model, workers=1, progress=strike)
    assert len(report.failed) == len(report.indexed) == 1
    assert ("died" if fault == signal.SIGSEGV else "no progress") in report.failed[0].cause


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_search_while_indexing_then_stop_and_resume(library, model, long_video, tmp_path, stop):
    indexer = start_indexing(long_video, tmp_path / "db", model)
    wait_for(lambda: library.search("platform 12"))
    workers = children(indexer.pid)
    indexer.send_signal(stop)
    message = indexer.communicate(timeout=30)[1]  # the workers hold the pipe too, so this waits for them
    assert workers
    if stop == signal.SIGINT:
        assert (indexer.returncode, message.splitlines()[-1].split(";")[0]) == (130, "framegrep: stopped")
        assert "Traceback" not in message
    (source,) = library.sources()
    assert source.state == "partial"
    assert library.add(long_video).seconds == pytest.approx(161 * (1 - source.progress), abs=2)
    assert_whole(library)


def test_two_indexers_double_nothing(library, model, long_video, tmp_path):
    other = start_indexing(long_video, tmp_path / "db", model)
    assert not library.add(long_video, model=model, workers=1).failed
    other.communicate()
    assert other.returncode == 0
    assert_whole(library)


def test_add_inside_an_event_loop(library, model, tmp_path):
    async def notebook():
        return library.add(sign(tmp_path / "a.png", "Harbour"), model=model)

    assert asyncio.run(notebook()).indexed
