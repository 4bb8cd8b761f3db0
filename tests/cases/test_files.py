"""Files that are moved, replaced, still growing or cut short, and lists as Windows saves them."""

import os
import shutil

import pytest
from PIL import Image

import framegrep
from footage.render import Text, film, landscape, picture, plain, write_video
from framegrep.server import config
from framegrep.text import decode
from tests.cases.checks import BLACK, SIZE, WORD, assert_found
from tests.stored import seen, store

STOPS = [Text(f"Platform {n + 20}", 30, 60, 3 * n + 1, 3 * n + 3.6, plate=BLACK) for n in range(29)]
STOPS.append(Text("RAILWAY", 180, 5, 2, 88, size=20))


def sign(path, words):
    """Of one size, whatever it says."""
    Image.fromarray(picture([Text(words, 20, 40)], plain(*SIZE))).save(path)
    return path


def lines(library, path):
    return [(line.text, line.start, line.end) for line in library.sightings(path)]


def test_moved_file_is_not_read_again(library, model, tmp_path):
    (tmp_path / "old").mkdir()
    write_video(tmp_path / "old/film.mp4", film([WORD], plain(*SIZE), 1.6))
    library.add(tmp_path / "old", model=model)
    (path := tmp_path / "Füße 港 ✓.mp4").write_bytes((tmp_path / "old/film.mp4").read_bytes())
    shutil.rmtree(tmp_path / "old")
    report = library.add(path)
    assert (report.unchanged, report.seconds) == ([str(path)], 0)
    assert [(source.name, source.state) for source in library.sources()] == [(str(path), "indexed")]
    assert_found(library, path)
    assert library.add(shutil.copy2(path, tmp_path / "copy.mp4")).indexed  # both are there, so both are sources
    assert len(library.search("harbour")) == 2


def test_files_that_take_each_others_names(library, model, tmp_path):
    paths = [tmp_path / f"{number}.bmp" for number in range(3)]
    library.add([sign(paths[0], "Second"), sign(paths[1], "First")], model=model)
    paths[1].rename(paths[2])
    paths[0].rename(paths[1])
    assert library.add([sign(paths[0], "Third"), *paths[1:]]).indexed == [str(paths[0])]
    assert [library.sightings(path)[0].text for path in paths] == ["Third", "Second", "First"]
    assert library.check() == []


def test_file_replaced_with_its_size_and_time_kept(library, model, tmp_path):
    library.add(path := sign(tmp_path / "sign.bmp", "Harbour"), model=model)
    before = path.stat()
    path.chmod(0o600)
    assert library.frame(path, 0)
    assert library.add(path).unchanged
    os.utime(sign(path, "Station"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert library.sources()[0].state == "changed"
    with pytest.raises(framegrep.SourceError, match="changed since it was indexed"):
        library.frame(path, 0)
    assert library.add(path).indexed
    assert lines(library, path) == [("Station", 0, 0)]


@pytest.mark.parametrize("seconds", [44, 48])
def test_large_file_that_differs_in_one_caption(library, model, tmp_path, seconds):
    """Its frames are all of one size, and samples of it miss the change."""

    def write(words, length):
        images = film([Text(words, 20, 40, 5, 6, plate=BLACK)], plain(*SIZE), length, 4)
        return write_video(tmp_path / "a.y4m", images, 4, codec="wrapped_avframe")

    library.add(path := write("Gate 12", 44), model=model)
    path.chmod(0o600)
    assert library.frame(path, 5)
    assert library.add(path).unchanged
    before = path.stat()
    os.utime(write("Gate 13", seconds), ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(framegrep.SourceError, match="changed since it was indexed"):
        library.frame(path, 5)
    library.add(path)
    assert lines(library, path) == [("Gate 13", 5, 6)]


@pytest.mark.parametrize("name", ["a.ts", "a.mkv", "a.mp4"])
def test_file_that_is_being_recorded_is_continued(library, model, tmp_path, name):
    options = {"a.mp4": {"movflags": "frag_keyframe+empty_moov"}}.get(name, {})
    images = film(STOPS, plain(*SIZE), 90, 5)
    data = write_video(
        tmp_path / name, images, 5, bf="0", prepare=lambda s: s.container.container_options.update(options)
    ).read_bytes()
    path, seconds = tmp_path / name, []
    path.write_bytes(data[: len(data) * 55 // 100])
    library.add(path, model=model)
    for share in (80, 100):
        with path.open("ab") as file:
            file.write(data[file.tell() : len(data) * share // 100])
        assert_found(library, path, STOPS[1])
        path = path.rename(tmp_path / f"{share}-{name}")
        seconds.append(library.add(path).seconds)
    assert max(seconds) < 55
    assert lines(library, path) == sorted(((each.words, each.start, each.end) for each in STOPS), key=lambda e: e[1])
    assert [(source.state, source.damage) for source in library.sources()] == [("indexed", None)]
    assert library.check() == []


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.ts", {}),
        ("a.flv", {}),
        ("a.avi", {"codec": "mpeg4"}),
        ("a.mxf", {"codec": "mpeg2video"}),
        ("a.mp4", {"prepare": lambda stream: stream.container.container_options.update(movflags="faststart")}),
    ],
)
def test_truncated_video_gives_what_it_holds_and_says_so(library, model, tmp_path, caplog, name, options):
    path = write_video(tmp_path / name, film([WORD, *STOPS[1:]], plain(*SIZE), 10), g="12", **options)
    os.truncate(path, path.stat().st_size * 7 // 10 | 1)
    assert library.add(path, model=model).indexed
    assert "cut short" in caplog.text
    assert_found(library, path)


def test_truncated_photo_and_unfinished_mp4(library, model, tmp_path, caplog):
    Image.fromarray(picture([Text("Harbour", 20, 20)], landscape(640, 360))).save(photo := tmp_path / "a.jpg")
    video = write_video(tmp_path / "a.mp4", film([], landscape(*SIZE), 1))
    for path in (photo, video):
        os.truncate(path, path.stat().st_size // 2)
    (failure,) = library.add([photo, video], model=model).failed
    assert "cut short, or still being recorded" in failure.cause
    assert f"{photo}: the file is cut short" in caplog.text
    assert library.search("harbour")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_and_configs_as_windows_saves_them(library, run, tmp_path, encoding):
    store(library, "a", [seen("Café Noir"), seen("Gate 12", y=300)])
    answers = []
    for ending, how in (("\n", "utf-8"), (" \r\n", encoding)):
        (tmp_path / "list.txt").write_bytes(ending.join(["café", "", "gate 12", ""]).encode(how))
        toml = ending.join(["port = 9", "[[sources]]", "url = 'Kamera süd'", ""]).encode(how)
        hits = run("search", "-f", tmp_path / "list.txt", "--db", tmp_path / "db").stdout
        answers.append((hits.count("\n"), hits, config.parse(decode(toml, "a.toml"), tmp_path / "a.toml")))
    assert answers[0] == answers[1]
    assert answers[0][0] == 2
