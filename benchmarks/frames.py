"""`/api/frame` at random times: python -m benchmarks.frames FOLDER [--video FILE]

The baseline is what a script would do in its own process: open the file with PyAV, seek, decode and encode a JPEG.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import cv2

from benchmarks.cost import spread
from benchmarks.programme import programme
from harness.serving import Served


def by_script(video: Path, when: float) -> None:
    with av.open(str(video)) as file:
        file.seek(round(when * av.time_base))
        frame = next(frame for frame in file.decode(video=0) if (frame.time or 0) >= when)
        cv2.imencode(".jpg", frame.to_ndarray(format="bgr24"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the rendered video is kept")
    parser.add_argument("--video", type=Path, help="another one")
    options = parser.parse_args()
    video = (options.video or programme(options.folder, 1)[0]).resolve()
    with tempfile.TemporaryDirectory() as folder, Served(Path(folder), video, "--preset", "fast") as served:
        length, chance = served.wait_for(video, "indexed")["duration"], random.Random(0)

        def by_server(video: Path, when: float) -> None:
            if served.ask("GET /api/frame", source=video, t=f"{when:.3f}").status != 200:
                raise SystemExit(f"no frame at {when}")

        ways: dict[Callable[[Path, float], None], list[float]] = {by_server: [], by_script: []}
        for when in (chance.uniform(0, length - 0.2) for _ in range(200)):
            for way, times in ways.items():
                began = time.perf_counter()
                way(video, when)
                times.append(time.perf_counter() - began)
    print(f"/api/frame: {spread(ways[by_server])}\nbaseline:   {spread(ways[by_script])}")


if __name__ == "__main__":
    main()
