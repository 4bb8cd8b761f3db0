"""Many cameras on one machine: python -m benchmarks.cameras DIR [--cameras 12] [--searchers 20] [--model M]

DIR is labelled as for `benchmarks.video`, at 25 frames a second. The cameras take its videos in turn, and each text
is a standing query. Each searcher asks `/api/search` for one of them, and again a second after each answer.
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import aiohttp

from benchmarks.alerts import Received, listen
from benchmarks.cost import resident, spread, total
from benchmarks.programme import RATE
from harness.cameras import MediaMtx, Replay
from harness.serving import Served

SETTLING = 5.0  # seconds, after the last camera is being read


async def search(url: str, queries: list[str], seconds: float) -> list[float]:
    times, end = [], time.monotonic() + seconds
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await asyncio.sleep(random.random())
        while (began := time.monotonic()) < end:
            async with session.get(f"{url}/api/search", params={"q": random.choice(queries)}) as reply:
                await reply.read()
            times.append(time.monotonic() - began)
            await asyncio.sleep(1)
    return times


async def clients(url: str, queries: list[str], searchers: int, seconds: float) -> tuple[Received, list[float]]:
    searches = asyncio.gather(*(search(url, queries, seconds) for _ in range(searchers)))
    (received,) = await listen(url, 1, seconds + 4)
    return received, [each for times in await searches for each in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="builtin")
    for name, default in (("cameras", 12), ("searchers", 20), ("seconds", 60)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    truth = [json.loads(line) for line in (options.folder / "truth.jsonl").read_text().splitlines()]
    queries = sorted({row["text"] for row in truth})
    videos = dict(zip((f"cam{n}" for n in range(options.cameras)), cycle(sorted(options.folder.glob("*.mp4")))))
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        relay = stack.enter_context(MediaMtx("mediamtx", scratch))
        sources = (f"{name}={relay.url(name)}" for name in videos)
        served = stack.enter_context(Served(scratch / "db", *sources, model=options.model))
        for query in queries:
            served.ask("POST /api/watches", {"query": query})
        cameras = {name: stack.enter_context(Replay(relay.url(name), video)) for name, video in videos.items()}
        for name in videos:
            served.wait_for(name, "live")
        time.sleep(SETTLING)
        began = time.time()
        received, searches = asyncio.run(clients(served.url, queries, options.searchers, options.seconds))
        megabytes, dropped = total(served.process.pid, resident) // 10**6, [served.source(name) for name in videos]
    delays, due = [], 0
    for name, camera in cameras.items():
        # Text that cuts in, since only that has a first frame on which it can be read.
        for row in (row for row in truth if row["video"] == videos[name].name and row["cut"]):
            for shown in camera.sent[round(row["start"] * RATE) :: camera.frames]:
                if 0 < shown - began < options.seconds:
                    own = (
                        when - shown
                        for when, alert in received
                        if (alert["source"], alert["query"]) == (name, row["text"])
                    )
                    delays += [delay for delay in own if 0 < delay < row["end"] - row["start"] + 3][:1]
                    due += 1
    print(f"{len(cameras)} cameras, {len(delays)} of {due} alerts: {spread(delays)}")
    print(f"{sum(each['dropped_frames'] for each in dropped)} frames dropped, {megabytes} MB")
    if searches:
        print(f"{options.searchers} searchers, {len(searches)} searches: {spread(searches)}")


if __name__ == "__main__":
    main()
