"""Recall, precision, timing error and cost on labelled videos, beside the baseline in the same run.

python -m benchmarks.video DIR --model M

DIR holds .mp4 files, truth.jsonl and absent.txt. If it does not exist, `footage.labelled` renders it.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import framegrep
from benchmarks.cost import FRAMEGREP, Cost, measure
from footage import labelled

Row = dict[str, Any]


class Found(NamedTuple):
    video: str
    start: float
    end: float

    def during(self, row: Row) -> bool:
        return bool(self.video == row["video"] and self.start < row["end"] and row["start"] < self.end)


Answers = dict[str, list[Found]]


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def with_framegrep(videos: list[Path], queries: set[str], options: list[str], scratch: Path) -> tuple[Answers, Cost]:
    cost = measure([*FRAMEGREP, "index", *videos, "--db", scratch / "db", *options])
    with framegrep.open(scratch / "db") as library:
        return {q: [Found(Path(h.source).name, h.start, h.end or 0) for h in library.search(q)] for q in queries}, cost


def with_baseline(videos: list[Path], queries: set[str], scratch: Path) -> tuple[Answers, Cost]:
    cost = measure([sys.executable, "-m", "benchmarks.baseline", scratch / "read.jsonl", *videos])
    answers: Answers = {query: [] for query in queries}
    for row in map(json.loads, (scratch / "read.jsonl").read_text().splitlines()):
        text, new = " ".join(map(letters, row["lines"])), Found(Path(row["source"]).name, row["start"], row["end"])
        for found in (answers[query] for query in queries if letters(query) in text):
            if found and found[-1].video == new.video and new.start - found[-1].end < 0.25:
                found[-1] = found[-1]._replace(end=new.end)
            else:
                found.append(new)
    return answers, cost


def figures(truth: list[Row], answers: Answers, cost: Cost) -> dict[str, float]:
    matched = [(row, [hit for hit in answers[row["text"]] if hit.during(row)]) for row in truth]
    videos = sorted({row["video"] for row in truth})
    table = {
        f"recall, {video}": fmean(bool(hits) for row, hits in matched if row["video"] == video) for video in videos
    }
    table["precision"] = fmean(
        letters(query) in "".join(letters(row["text"]) for row in truth if hit.during(row))
        for query, hits in answers.items()
        for hit in hits
    )
    table["hits per appearance"] = fmean(len(hits) for _, hits in matched if hits)
    for name, cut in (("cut", True), ("scrolling", False)):
        pairs = [(row, hits) for row, hits in matched if hits and row["cut"] == cut]
        errors = [abs(min(hit.start for hit in hits) - row["start"]) for row, hits in pairs]
        errors += (abs(max(hit.end for hit in hits) - row["end"]) for row, hits in pairs)
        table[f"p95 time error, {name} (s)"] = sorted(errors)[len(errors) * 95 // 100] if errors else 0
    return table | {"CPU (s)": cost.cpu, "wall (s)": cost.wall, "peak memory (MB)": cost.megabytes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-baseline", action="store_true")
    arguments, index_options = parser.parse_known_args()
    folder = arguments.folder
    if not folder.exists():
        labelled.render(folder)
    truth = [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]
    queries = {row["text"] for row in truth} | set((folder / "absent.txt").read_text().splitlines())
    videos = sorted(folder.glob("*.mp4"))
    with tempfile.TemporaryDirectory() as scratch:
        columns = {"framegrep": figures(truth, *with_framegrep(videos, queries, index_options, Path(scratch)))}
        if not arguments.no_baseline:
            columns["baseline"] = figures(truth, *with_baseline(videos, queries, Path(scratch)))
    print(f"{'':32}", *(f"{name:>10}" for name in columns))
    for name in columns["framegrep"]:
        print(f"{name:32}", *(f"{column[name]:10.3f}" for column in columns.values()))
    for name in () if arguments.no_baseline else ("CPU (s)", "wall (s)"):
        print(f"{name}: {columns['baseline'][name] / columns['framegrep'][name]:.1f} times less than the baseline's")


if __name__ == "__main__":
    main()
