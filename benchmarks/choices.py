"""Recall against cost for each neural model and preset, as a table and a plot.

python -m benchmarks.choices DIR PLOT.svg [--ppocr M]

DIR is labelled as for `benchmarks.video`.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.video import with_framegrep
from framegrep.settings import PRESETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("plot", type=Path)
    parser.add_argument("--ppocr", default="ppocr", metavar="M", help="PP-OCR as a model folder")
    options = parser.parse_args()
    truth = [json.loads(line) for line in (options.folder / "truth.jsonl").read_text().splitlines()]
    videos, queries = sorted(options.folder.glob("*.mp4")), {row["text"] for row in truth}
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, model in (("PP-OCR", options.ppocr), ("built-in", "builtin")):
        points = []
        for preset in PRESETS:
            with tempfile.TemporaryDirectory() as scratch:
                answers, cost = with_framegrep(videos, queries, ["--model", model, "--preset", preset], Path(scratch))
            points.append((cost.cpu, fmean(any(hit.during(row) for hit in answers[row["text"]]) for row in truth)))
            axes.annotate(preset, points[-1], xytext=(5, -11), textcoords="offset points", fontsize=8)
            print(f"{name:9} {preset:9} {cost.cpu:6.1f} CPU s   recall {points[-1][1]:.3f}", flush=True)
        axes.plot(*zip(*points, strict=True), marker="o", label=name)
    axes.set(xlabel="CPU seconds", ylabel="recall", xmargin=0.12, ymargin=0.12)
    axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(options.plot, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
