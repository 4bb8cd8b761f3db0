"""From a keystroke to its results on screen, in Chromium: python -m benchmarks.page [--cache FOLDER] [--lines N]

The folder keeps the index of made-up lines between runs. Each query is typed key by key, at a typist's pace, and a
keystroke counts as answered once the results of its own text, or of a later keystroke's, have been painted. Those
may be the first hits in order of time, which the page shows until the typing pauses; a whole query is also timed until
its hits are ranked. The lines have no video, so no pictures are decoded.
"""

import argparse
import itertools
import random
import shutil
import statistics
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.search import fill
from footage.labelled import Author
from framegrep.index.database import Database
from harness.serving import Served

KEY_MS = 200  # 60 words a minute
PATIENCE_MS = 30_000

# The list is busy until the latest search is drawn. A task that is set in the next frame runs once that is painted.
STOPWATCH = """() => {
    const list = document.querySelector("#hits");
    let pressed = 0;
    const painted = (note) => requestAnimationFrame(() => setTimeout(() => note(performance.now())));
    (window.reset = () => Object.assign(window, { waiting: [], answered: [], ranked: null }))();
    addEventListener("keydown", (event) => waiting.push((pressed = event.timeStamp)), true);
    new MutationObserver(() => {
        if (list.ariaBusy) return;
        const keys = waiting.splice(0);
        const final = !document.querySelector("#summary").textContent.endsWith("…"), last = pressed;
        painted((now) => {
            answered.push(...keys.map((at) => now - at));
            if (final && last === pressed && ranked?.[0] !== answered.length) ranked = [answered.length, now - last];
        });
    }).observe(document.querySelector("#search"), { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
}"""


def prepared(folder: Path, lines: list[str]) -> Path:
    path, unfinished = folder / f"lines-{len(lines)}", folder / "unfinished"
    if not path.exists():
        print(f"filing {len(lines):,} lines in {path}")
        shutil.rmtree(unfinished, ignore_errors=True)
        database = Database.open(unfinished)
        list(fill(database, lines, len(lines)))
        database.close()
        unfinished.rename(path)
    return path


def typed(page: Page, query: str) -> list[float]:
    """The milliseconds that each keystroke waited, and then those until the last one's hits were ranked."""
    page.fill("#query", "")
    page.wait_for_timeout(KEY_MS)
    page.evaluate("void reset()")
    page.keyboard.type(query, delay=KEY_MS)
    for _ in range(PATIENCE_MS // KEY_MS):
        if done := page.evaluate("keys => ranked?.[0] === keys", len(query)):
            break
        page.wait_for_timeout(KEY_MS)
    if not (done and page.locator("#hits a").count()):
        sys.exit(f"no hits are shown for {query!r}")
    return list(page.evaluate("[...answered, ranked[1]]"))


def report(name: str, times: list[float]) -> None:
    median, p95 = statistics.median(times), sorted(times)[len(times) * 95 // 100]
    print(f"  {name:28} median {median:6.0f} ms   p95 {p95:6.0f} ms   of {len(times)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path(".footage/page"))
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=20, help="of each kind")
    options, chance = parser.parse_args(), random.Random(0)
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    # The same lines as in benchmarks.search.
    words = Author(0, ()).words(50_000).split()
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [" ".join(chance.choices(words, cum_weights=weights, k=4)) for _ in range(options.lines)]
    stored = sorted({word for line in lines for word in line.split()})
    kinds = {
        "any word": chance.sample(stored, options.queries),
        "a word, by its frequency": [line.split()[0] for line in chance.sample(lines, options.queries)],
        "two words": [" ".join(line.split()[1:3]) for line in chance.sample(lines, options.queries)],
    }
    with Served(prepared(options.cache, lines)) as served, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(served.url)
        page.get_by_text("Find any word").wait_for()
        page.evaluate(STOPWATCH)
        typed(page, stored[0])  # the first search loads the matcher
        for name, queries in kinds.items():
            times = [typed(page, query) for query in queries]
            print(f"{name}:")
            report("each key", [time for each in times for time in each[:-1]])
            report("the last key, until ranked", [each[-1] for each in times])


if __name__ == "__main__":
    main()
