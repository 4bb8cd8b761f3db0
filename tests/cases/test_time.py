import csv
import io
import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from footage.render import film, picture, plain, write_video
from framegrep.marks import Marks
from framegrep.stream import metadata
from framegrep.timing import Period, moment
from tests.cases.checks import SIZE, WORD, assert_found

NTSC = Fraction(30000, 1001)
LATE = replace(WORD, start=43.2, end=44.4)
TICKS = [0, 1, 9, 10, 11, 27, 28, 95, 96]  # at 25 a second
HOUR, FIRST, LAST = 107_892, 107_763, 107_791  # frames


def tagged(**tags):
    return lambda stream: stream.container.metadata.update(tags)


def make(folder):
    background = plain(*SIZE)
    frames = list(film([WORD], background, 1.6))
    shown, blank = frames[10], frames[0]
    write_video(folder / "variable.mp4", [shown if 10 <= tick < 95 else blank for tick in TICKS], ticks=TICKS)
    for name in ("late.ts", "late.mkv", "late.mp4", "late.flv"):
        write_video(folder / name, frames, ticks=range(15_000, 16_000))
    for name in ("bare.h264", "reordered.avi"):
        write_video(folder / name, frames)
    write_video(
        folder / "live.webm",
        frames,
        codec="libvpx",
        b="1M",
        prepare=lambda s: s.container.container_options.update(live="1"),
    )
    write_video(folder / "long.ts", film([LATE], background, 50, 5), 5, g="35")
    for name, first in (("back.ts", 0), ("ahead.ts", 90_000)):
        parts = (
            write_video(folder / ".part.ts", frames[n:][:20], ticks=range(t, 10**6)).read_bytes()
            for n, t in ((0, 5000), (20, first))
        )
        (folder / name).write_bytes(b"".join(parts))
    an_hour(folder, blank, shown)
    write_video(
        folder / "tape.mov",
        [shown if 12 <= n < 36 else blank for n in range(48)],
        NTSC,
        prepare=tagged(timecode="00:00:59;20"),
    )
    write_video(
        folder / "master.mxf",
        frames,
        codec="mpeg2video",
        b="2M",
        prepare=tagged(timecode="09:59:59:20", creation_time="1995-06-07T08:09:10Z"),
    )
    write_video(
        folder / "phone.mkv",
        frames,
        prepare=tagged(
            creation_time="2026-01-01T00:00:00Z", **{"com.apple.quicktime.creationdate": "2019-03-04T23:59:59+0100"}
        ),
    )
    write_video(folder / "unset.mkv", frames, prepare=tagged(creation_time="1970-01-01T00:00:09Z", date="2003"))
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: "2008:05:06 07:08:09", 0x9011: "+02:00"})
    Image.fromarray(picture([WORD], background, 1)).save(folder / "photo.jpg", exif=exif)


def an_hour(folder, blank, shown):
    """Two encoded groups of 60 frames make it, since to encode each frame would take long."""
    start = FIRST // 60 * 60
    images = [blank] * 60 + [shown if FIRST <= start + n < LAST else blank for n in range(60)]
    groups = write_video(folder / ".groups.mp4", images, NTSC, g="60", bf="0", sc_threshold="0")
    with av.open(groups) as source, av.open(folder / "hour.mp4", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        output.metadata["timecode"] = "01:00:00;00"
        stream.time_base = Fraction(1, 30000)
        packets = [bytes(packet) for packet in source.demux() if packet.size]
        for number in range(HOUR):
            packet = av.Packet(packets[number % 60 + 60 * (number // 60 * 60 == start)])
            packet.stream, packet.time_base, packet.is_keyframe = stream, 1 / NTSC, number % 60 == 0
            packet.pts, packet.dts, packet.duration = number, number, 1
            output.mux(packet)


@pytest.mark.parametrize(
    "name",
    ["late.ts", "late.mkv", "late.mp4", "late.flv", "bare.h264", "reordered.avi", "live.webm", "back.ts", "ahead.ts"],
)
def test_clock_that_is_late_missing_or_broken(indexed, name):
    library, folder = indexed
    assert_found(library, folder / name)
    assert library.sources(folder / name)[0].damage is None


def test_webm_has_no_duration(indexed):
    with av.open(indexed[1] / "live.webm") as container:
        assert not container.duration


def test_variable_rate(indexed):
    assert_found(indexed[0], indexed[1] / "variable.mp4", period=(0.4, 3.8))


def test_seeking_in_a_transport_stream(indexed):
    assert_found(indexed[0], indexed[1] / "long.ts", LATE)


def test_an_hour_without_drift(indexed):
    hit = assert_found(indexed[0], indexed[1] / "hour.mp4", period=(float(FIRST / NTSC), float(LAST / NTSC)))
    assert hit.timecode == "01:59:55;21"


@pytest.mark.parametrize("format", ["srt", "vtt"])
@pytest.mark.parametrize(("name", "frames"), [("hour.mp4", (FIRST, LAST)), ("tape.mov", (12, 36))])
def test_cues_cover_exactly_the_frames(indexed, format, name, frames):
    cue = re.findall(r"(\d\d):(\d\d):(\d\d)[.,](\d{3})", indexed[0].export(indexed[1] / name, format))
    start, end = (3600 * int(h) + 60 * int(m) + int(s) + Fraction(int(ms), 1000) for h, m, s, ms in cue)
    near = range(frames[0] - 3, frames[1] + 3)
    assert [number for number in near if start <= number / NTSC < end] == list(range(*frames))


@pytest.mark.parametrize(
    ("name", "date", "timecode"),
    [
        ("tape.mov", None, "00:01:00;04"),
        ("master.mxf", "1995-06-07T08:09:10.400+00:00", "10:00:00:05"),
        ("phone.mkv", "2019-03-04T23:59:59.400+01:00", None),
        ("photo.jpg", "2008-05-06T07:08:09.000+02:00", None),
        ("unset.mkv", None, None),
    ],
)
def test_hits_carry_date_and_timecode(indexed, name, date, timecode):
    library, folder = indexed
    (hit,), (row,) = (
        library.search("harbour", source=folder / name),
        csv.DictReader(io.StringIO(library.export(folder / name, "csv"))),
    )
    assert (hit.date, hit.timecode) == (date, timecode) == (row["date"] or None, row["timecode"] or None)
    assert hit.as_dict().keys() & {"date", "timecode"} == {k for k, v in (("date", date), ("timecode", timecode)) if v}


def test_search_by_date(indexed, run):
    library, folder = indexed

    def found(*options, status=0):
        done = run("search", "harbour", "--json", "--db", folder / ".db", *options, status=status, env={"TZ": "UTC"})
        return sorted(json.loads(line)["source"].rpartition("/")[2] for line in done.stdout.splitlines()), done.stderr

    assert found("--from", "1995-06-07", "--to", "1995-06-07") == (["master.mxf"], "")
    assert found("--to", "2010-01-01")[0] == ["master.mxf", "photo.jpg"]
    assert found("--from", "2019-03-05T00:00:00.1+01:00")[0] == ["phone.mkv"]
    assert found("--from", "2019-03-05T00:00:00.2+01:00", status=1)[0] == []
    assert "1 file(s) state no recording date" in found("--from", "2h", "--source", "tape.mov", status=1)[1]
    assert "state no recording date" in found("--from", "2h", status=1)[1]
    (hit,) = library.search("harbour", start=datetime(2008, 1, 1, tzinfo=UTC), end=datetime(2009, 1, 1, tzinfo=UTC))
    assert hit.source.endswith("photo.jpg")


def test_what_a_hit_says_can_be_typed_back(indexed):
    library, path = indexed[0], indexed[1] / "master.mxf"
    (hit,) = library.search("harbour", start=moment("10:00:00:05"), end=moment("10:00:00:06"))
    assert [library.frame(path, moment(each)).time for each in (hit.timecode, hit.date)] == [0.4, 0.4]
    assert library.frame(indexed[1] / "tape.mov", moment("00:01:00;04")).time == pytest.approx(float(12 / NTSC))


@pytest.mark.parametrize(
    ("tags", "date"),
    [
        ({"date": "20200501"}, "2020-05-01"),
        ({"DATE_RECORDED": "2020-05-01 10:00:00 UTC"}, "2020-05-01T10:00:00+00:00"),
        ({"date": "Fri May 01 10:00:00 2020"}, "2020-05-01T10:00:00"),
        ({"ExifIFD/DateTimeOriginal": "2020:05:01 10:00:00", "ExifIFD/0x9011": "   :  "}, "2020-05-01T10:00:00"),
    ],
)
def test_dates_as_cameras_write_them(tags, date):
    assert metadata.stated([tags]) == (date, None)
    assert Marks(date).within(Period(moment("2020-05-01T00:30"), moment("20200502", last=True))).shows(0, 1)


@given(st.integers(0, 2_589_407), st.sampled_from([1, 2]))
def test_drop_frame_counts_on_without_the_dropped_numbers(frames, speed):
    rate = float(speed * NTSC)
    code = Marks(None, "00:00:00;00", rate).at(frames / rate)[1]
    hours, minutes, seconds, frame = map(int, re.split("[:;]", code))
    minutes += 60 * hours
    assert seconds or frame >= 2 * speed or minutes % 10 == 0
    assert (60 * minutes + seconds) * 30 * speed + frame - 2 * speed * (minutes - minutes // 10) == frames
    assert Marks(None, code, rate).at(0)[1] == code
