"""From a word's first frame to its alert at a client: python -m benchmarks.alerts FOLDER [--clients N] [--watches N]

One 720p camera is read from mediamtx over RTSP. A word's clock starts when its first frame is handed to the network.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import aiohttp

from benchmarks.cost import spread
from benchmarks.programme import RATE, SECONDS, programme
from footage.labelled import Author
from harness.cameras import MediaMtx, Replay
from harness.serving import Served

Received = list[tuple[float, dict[str, Any]]]


async def listen(url: str, clients: int, seconds: float) -> list[Received]:
    received: list[list[tuple[float, str]]] = [[] for _ in range(clients)]

    async def client(session: aiohttp.ClientSession, messages: list[tuple[float, str]]) -> None:
        async with session.ws_connect(f"{url}/ws/alerts") as socket:
            async for message in socket:
                messages.append((time.time(), message.data))

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        tasks = [asyncio.create_task(client(session, messages)) for messages in received]
        await asyncio.wait(tasks, timeout=seconds)
        for task in tasks:
            task.cancel()
    return [[(when, json.loads(data)) for when, data in messages] for messages in received]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the rendered video is kept")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--clients", type=int, default=1)
    parser.add_argument("--watches", type=int, default=0, help="standing queries, with those of the words shown")
    parser.add_argument("--minutes", type=int, default=2)
    options = parser.parse_args()
    video, showings = programme(options.folder, 1)
    others = (word for word in Author(99, ()).words(10 * options.watches + 1).split() if len(word) >= 6)
    queries = list(dict.fromkeys([*(each.word for each in showings), *others]))[: max(options.watches, len(showings))]
    with (
        tempfile.TemporaryDirectory() as folder,
        MediaMtx("mediamtx", Path(folder)) as relay,
        Served(Path(folder, "db"), f"cam={relay.url('a')}", model=options.model) as served,
    ):
        for query in queries:
            served.ask("POST /api/watches", {"query": query})
        with Replay(relay.url("a"), video) as camera:
            served.wait_for("cam", "live")
            began = time.time() + 1
            received = asyncio.run(listen(served.url, options.clients, options.minutes * SECONDS + 4))
        dropped = served.source("cam")["dropped_frames"]
    starts = [(each.word, frame) for each in showings for frame in range(each.first, len(camera.sent), SECONDS * RATE)]
    due = [(word, at) for word, frame in starts if 0 < (at := camera.sent[frame]) - began < options.minutes * SECONDS]
    delays, counts = [], Counter[int]()
    for messages in received:
        for word, shown in due:
            times = [when - shown for when, alert in messages if alert["query"] == word and 0 < when - shown < 20]
            delays += times[:1]
            counts[min(len(times), 2)] += 1
    print(f"{len(due)} words, {options.clients} client(s), {len(queries)} standing queries: {spread(delays)}")
    print(f"{counts[0]} lost, {counts[2]} doubled, {dropped} frames dropped")


if __name__ == "__main__":
    main()
