"""Where live video is kept, and deleting the oldest. Each run has a folder of segments, named by their first time."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SUFFIX = ".rec"
LEAST_FREE = 200 << 20  # bytes that are left on the disk for the index, which matters more


class Caps(NamedTuple):
    """For all sources together."""

    seconds: float = 24 * 3600
    size: int = 10 * 10**9


def folder(database: Path, run: int) -> Path:
    return database / "recordings" / str(run)


def segment_path(run_folder: Path, time: float) -> Path:
    return run_folder / f"{round(time * 1e6):017}{SUFFIX}"


def segments(run_folder: Path) -> list[str]:
    """Their names, oldest first."""
    with suppress(FileNotFoundError):
        return sorted(name for name in os.listdir(run_folder) if name.endswith(SUFFIX))  # noqa: PTH208
    return []


def erase(database: Path, run: int) -> None:
    shutil.rmtree(folder(database, run), ignore_errors=True)


def runs(database: Path) -> list[int]:
    return [int(path.name) for path in folder(database, 0).parent.glob("*") if path.name.isdecimal()]


def trim(database: Path, caps: Caps, now: float, recording: Collection[int]) -> int:
    """Returns the bytes that are kept. The segments that those runs are writing go only when they are too old."""
    found = []
    for run in runs(database):
        names = segments(folder(database, run))
        for name in names:
            with suppress(FileNotFoundError):
                status = (path := folder(database, run) / name).stat()
                found.append((status.st_mtime, status.st_size, path, run in recording and name == names[-1]))
    total = sum(size for _, size, _, _ in found)
    room = min(caps.size, total + shutil.disk_usage(database).free - LEAST_FREE)
    for ended, size, path, open_now in sorted(found):
        if ended < now - caps.seconds or (total > room and not open_now):
            path.unlink(missing_ok=True)
            total -= size
    return total
