"""Each feature through each interface, beside its floor: python -m benchmarks.features DIR [--model M] [--minutes 60]

DIR holds H.264 videos, which are joined and repeated to make the long one. The other inputs are rendered.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import av
import cv2

import framegrep
from benchmarks.cost import FRAMEGREP, measure
from footage.labelled import Author
from footage.render import Text, film, landscape, picture, write_video
from harness.serving import Served

DECODE = """import av, sys
for path in sys.argv[1:]:
    with av.open(path) as file:
        file.streams.video[0].codec_context.thread_count = 1
        for frame in file.decode(video=0): pass"""
REPEATS = 7


def joined(videos: Sequence[Path], path: Path, minutes: float) -> Path:
    """MPEG-TS files can be laid end to end."""
    parts, seconds = [], 0.0
    for video in videos:
        with av.open(str(video)) as source, av.open(str(path), "w") as output:
            stream = output.add_stream_from_template(source.streams.video[0])
            seconds += (source.duration or 0) / av.time_base
            for packet in (each for each in source.demux(video=0) if each.size):
                packet.stream = stream
                output.mux(packet)
        parts.append(path.read_bytes())
    path.write_bytes(b"".join(parts) * max(round(60 * minutes / seconds), 1))
    return path


def captioned(path: Path, width: int, height: int, seconds: int) -> Path:
    author, size = Author(7, ()), height // 20
    texts = [Text(author.words(3), 4 * size, 17 * size, n, n + 1.6, size) for n in range(0, seconds, 2)]
    return write_video(path, film(texts, landscape(width, height), seconds))


def photos(folder: Path, count: int) -> list[Path]:
    author, background, paths = Author(8, ()), landscape(640, 480), [folder / f"{n}.jpg" for n in range(count)]
    for number, path in enumerate(paths):
        cv2.imwrite(str(path), picture([Text(author.words(2), 60, author.place()[1] // 2)], background, number))
    return paths


def indexing(name: str, paths: Sequence[Path], db: Path, *options: str, floor: bool = True) -> None:
    cost = measure([*FRAMEGREP, "index", *paths, "--db", db, *options])
    decoding = f"decoding {measure([sys.executable, '-c', DECODE, *paths]).cpu:.1f} CPU s" if floor else ""
    print(f"{name:34} {cost.wall:6.1f} s {cost.cpu:7.1f} CPU s {cost.megabytes:5} MB   {decoding}", flush=True)


def timed(work: Callable[[int], object], repeats: int = REPEATS) -> str:
    times = []
    for number in range(repeats):
        began = time.perf_counter()
        work(number)
        times.append(time.perf_counter() - began)
    return f"{1000 * statistics.median(times):8.0f}"


def asking(name: str, video: Path, db: Path, out: Path) -> None:
    """Milliseconds: through the command line, Python and HTTP."""

    def command(*arguments: object) -> None:
        measure([*FRAMEGREP, *map(str, arguments), "--db", db], memory=False)

    with framegrep.open(db) as library, Served(db) as served:
        lines = random.Random(0).choices(library.sightings(video), k=REPEATS)
        words, source = [max((line.text or "").split(), key=len) for line in lines], str(video)
        # All different, since the server keeps its clips.
        times = [min(line.time, library.sources()[0].duration - 6) + n / 25 for n, line in enumerate(lines)]
        rows: dict[str, list[Callable[[int], object]]] = {
            "search": [
                lambda n: command("search", words[n], "--limit", 50),
                lambda n: library.search(words[n], limit=50),
                lambda n: served.get("/api/search", q=words[n]),
            ],
            "frame": [
                lambda n: command("frame", source, times[n], "-o", out / "frame.jpg"),
                lambda n: library.frame(source, times[n]).encode(),
                lambda n: served.ask("GET /api/frame", source=source, t=times[n]),
            ],
            "clip of 5 s": [
                lambda n: command("clip", source, times[n], times[n] + 5, "-o", out / "clip.mp4"),
                lambda n: library.clip(source, times[n], times[n] + 5, out / "clip.mp4"),
                lambda n: served.ask("GET /api/clip", source=source, start=times[n], end=times[n] + 5),
            ],
            "export": [
                lambda _: command("export", source),
                lambda _: library.export(source),
                lambda _: served.ask("GET /api/sightings", source=source, format="srt"),
            ],
            "check": [lambda _: command("check"), lambda _: library.check()],
        }
        for feature, ways in rows.items():
            print(f"{f'{feature}, {name}':34}", *map(timed, ways), flush=True)
    print(f"{f'removal, {name}':34}", timed(lambda _: command("sources", "remove", source), 1), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--photos", type=int, default=1000)
    options = parser.parse_args()
    model, videos = ("--model", options.model), sorted(options.folder.glob("*.mp4"))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        short, long = captioned(scratch / "short.mp4", 1280, 720, 10), scratch / "long.ts"
        indexing("10 s of 720p", [short], scratch / "short", *model)
        for engine in ("builtin", "attributes", "characters"):
            indexing(f"10 s of 720p, {engine}", [short], scratch / engine, "--model", engine, floor=False)
        indexing("10 s of 4K", [captioned(scratch / "4k.mp4", 3840, 2160, 10)], scratch / "4k", *model)
        indexing(f"{options.photos} photos", photos(scratch, options.photos), scratch / "photos", *model)
        indexing(f"{options.minutes:g} minutes", [joined(videos, long, options.minutes)], scratch / "long", *model)
        print(f"{(scratch / 'long/data.mdb').stat().st_size / 1e6:.1f} MB of index")
        print(f"{'median, in ms':34}", *(f"{each:>8}" for each in ("command", "Python", "HTTP")))
        print(f"{'starting Python':34}", timed(lambda _: measure([sys.executable, "-c", "pass"], memory=False)))
        print(f"{'starting framegrep':34}", timed(lambda _: measure([*FRAMEGREP, "--version"], memory=False)))
        asking("10 s", short, scratch / "short", scratch)
        asking(f"{options.minutes:g} minutes", long, scratch / "long", scratch)


if __name__ == "__main__":
    main()
