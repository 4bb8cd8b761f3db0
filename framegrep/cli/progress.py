"""Showing how far indexing has got: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from datetime import timedelta
from pathlib import Path
from typing import Self

lazy from rich.console import Console
lazy from rich.progress import BarColumn, TextColumn
lazy from rich.progress import Progress as Bar

from framegrep.cli.output import printable, say
lazy from framegrep.stream.report import Progress

LOG_SECONDS = 10


class ProgressDisplay:
    def __init__(self) -> None:
        self._began = self._logged = time.monotonic()
        self._bar: Bar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def __call__(self, progress: Progress) -> None:
        done, seconds, sources_done, sources, name = progress
        speed = f"{seconds / self.elapsed:.1f}× real time" if seconds else f"{sources_done / self.elapsed:.1f} files/s"
        left = timedelta(seconds=round(self.elapsed * (1 - done) / done)) if done else "?"
        status = f"{done:.0%}, {sources_done}/{sources} files, {speed}, {left} left"
        if sys.stderr.isatty():
            bar = self._bar = self._bar or _start_bar()
            bar.update(bar.task_ids[0], completed=done, description=printable(Path(name).name)[:30], status=status)
        elif time.monotonic() - self._logged >= LOG_SECONDS:
            self._logged = time.monotonic()
            say(status)


def _start_bar() -> Bar:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[status]}")
    bar = Bar(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    bar.add_task("", total=1, status="")
    bar.start()
    return bar
