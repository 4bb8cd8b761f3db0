"""Whether time and memory grow faster than the job: each at a usual size, and at ten times that.

python -m benchmarks.growth [--model M]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import cv2

import framegrep
from benchmarks.cost import FRAMEGREP, Cost, measure, resident, total
from benchmarks.search import WORDS, fill, made_up
from footage.render import Text, film, landscape, picture, plain, write_video
from framegrep.index import alerts
from harness.serving import Served


class Jobs:
    """Each takes how many times the usual size it is to be."""

    def __init__(self, folder: Path, model: str) -> None:
        self._folder, self._model = folder, model
        texts = [Text(WORDS[n], 20, 40, 2 * n, 2 * n + 1.5) for n in range(50)]
        self._video = write_video(folder / "film.mp4", film(texts, plain(320, 160), 100, 10), 10)

    def _run(self, db: str, *arguments: object) -> Cost:
        return measure([*FRAMEGREP, *map(str, arguments), "--db", self._folder / db])

    def _lines(self, times: int) -> str:
        with framegrep.open(self._folder / f"lines-{times}") as library:
            if not library.sources():
                list(fill(library._database, made_up(2000 * times), 2000 * times))
        return f"lines-{times}"

    def _served(self, db: str, work: Callable[[Served, ExitStack], object]) -> Cost:
        with Served(self._folder / db) as served, ExitStack() as stack:
            served.get("/api/search", q="warm")
            began = time.perf_counter()
            work(served, stack)
            return Cost(0, time.perf_counter() - began, total(served.process.pid, resident) // 10**6)

    def picture_of_2_megapixels(self, times: int) -> Cost:
        image = picture([Text("Harbour", 400, 300, size=60)], landscape(1920, 1080))
        cv2.imwrite(str(path := self._folder / f"{times}.jpg"), cv2.resize(image, None, fx=times**0.5, fy=times**0.5))
        return self._run("pictures", "index", path, "--model", self._model)

    def query_of_100_characters(self, times: int) -> Cost:
        return self._run(self._lines(1), "search", " ".join(WORDS[:200])[: 100 * times], "--min-score", 0.6)

    def regular_expression_on_2000_lines(self, times: int) -> Cost:
        return self._run(self._lines(times), "search", "--regex", r"\b(\w+) \1\b")

    def check_of_2000_lines(self, times: int) -> Cost:
        return self._run(self._lines(times), "check")

    def clip_of_10_seconds(self, times: int) -> Cost:
        return self._run("clips", "clip", self._video, 0, 10 * times, "-o", self._folder / "clip.mp4")

    def page_of_100_hits(self, times: int) -> Cost:
        return self._served(self._lines(10), lambda served, _: served.get("/api/search", q=WORDS[0], limit=100 * times))

    def opening_100_clients(self, times: int) -> Cost:
        def connect(served: Served, stack: ExitStack) -> None:
            for word in WORDS[: 100 * times]:
                stack.enter_context(served.alerts(q=word))

        return self._served("clients", connect)

    def starting_with_1000_standing_queries(self, times: int) -> Cost:
        with framegrep.open(db := self._folder / f"watches-{times}") as library:
            watches = [alerts.Watch(0, word, None, 0.8, None, 0) for word in WORDS[: 1000 * times]]
            library._database.write(lambda txn: [alerts.put_watch(txn, watch) for watch in watches])
        began = time.perf_counter()
        with Served(db) as served:
            return Cost(0, time.perf_counter() - began, resident(Path(f"/proc/{served.process.pid}")) // 10**6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="builtin")
    with tempfile.TemporaryDirectory() as folder:
        jobs = Jobs(Path(folder), parser.parse_args().model)
        for name in (name for name in vars(Jobs) if not name.startswith("_")):
            a, b = (getattr(jobs, name)(times) for times in (1, 10))
            print(
                f"{name.replace('_', ' '):36} {a.wall:5.2f} s to {b.wall:5.2f} s; {a.megabytes} MB to {b.megabytes} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
