"""Four cameras, one of them restarted every minute: python -m benchmarks.soak FOLDER [--minutes N]

A word is due if all its frames were sent, the first of them 5 s or more after its camera came on.
"""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.cost import resident, spread, total
from benchmarks.programme import RATE, SECONDS, programme
from harness.cameras import MediaMtx, Replay
from harness.serving import Served

CAMERAS, OFF_SECONDS, GRACE = 4, 4, 5


def usage(pid: int) -> str:
    threads = total(pid, lambda process: len(list(process.glob("task/*"))))
    files = total(pid, lambda process: len(list((process / "fd").iterdir())))
    return f"{total(pid, resident) / 1e6:.0f} MB, {threads} threads, {files} open files"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the rendered video is kept")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    shows = {f"cam{seed}": programme(options.folder, seed) for seed in range(1, CAMERAS + 1)}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        relay = stack.enter_context(MediaMtx("mediamtx", folder))
        (config := folder / "config.toml").write_text('[recording]\nmax_size = "300 MB"')
        urls = (f"{name}={relay.url(name)}" for name in shows)
        served = stack.enter_context(Served(folder / "db", *urls, "--config", config, model=options.model))
        for name, (_, showings) in shows.items():
            served.wait_for(name, "offline")
            for each in showings:
                served.ask("POST /api/watches", {"query": each.word, "source": name})
        socket = stack.enter_context(served.alerts())
        runs = [(name, stack.enter_context(Replay(relay.url(name), shows[name][0]))) for name in list(shows)[1:]]
        for minute in range(1, options.minutes + 1):
            with Replay(relay.url("cam1"), shows["cam1"][0]) as camera:
                runs.append(("cam1", camera))
                time.sleep(60 - OFF_SECONDS)
                print(f"minute {minute}: {usage(served.process.pid)}", flush=True)
            time.sleep(OFF_SECONDS)
        ended, alerts = time.time() - 2, []
        with suppress(TimeoutError):
            while True:
                alerts.append(json.loads(socket.recv(0.01)))
        gaps = served.get("/api/search", q="any", source="cam1")["unread"]
        dropped = sum(served.source(name)["dropped_frames"] for name in shows)
    counts = [
        sum((a["source"], a["query"]) == (name, word) and abs(a["start"] - shown) < 10 for a in alerts)
        for name, camera in runs
        for word, first, end in shows[name][1]
        for loop in range(0, len(camera.sent) - end, SECONDS * RATE)
        if camera.sent[0] + GRACE <= (shown := camera.sent[loop + first]) < ended - 2
    ]
    print(f"{len(counts)} words due: {counts.count(0)} missed, {sum(n > 1 for n in counts)} doubled")
    print(f"{dropped} frames dropped")
    returns = [camera.sent[0] for name, camera in runs if name == "cam1"]
    waits = [gap["end"] - back for back in returns for gap in gaps if gap["start"] < back - 0.5 < gap["end"]]
    print(f"read again after {len(waits)} of {len(returns)} starts: {spread(waits)}")


if __name__ == "__main__":
    main()
