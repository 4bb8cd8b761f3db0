"""Trained weights as plain arrays in one file. Unlike `imaging`, this is light enough for a search to import."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

HALVED_FROM = 50_000  # numbers; only the large matrices are stored at half precision


def load[T: tuple[Any, ...]](path: Path, name: str, kind: type[T]) -> T:
    """A named tuple of arrays."""
    with np.load(path, allow_pickle=False) as stored:
        arrays = [stored[f"{name}.{field}"] for field in kind._fields]  # type: ignore[attr-defined]
    return kind(*(array.astype(np.float32) if array.dtype == np.float16 else array for array in arrays))


def save(path: Path, **parts: Any) -> None:
    """Named tuples of arrays, beside those that the file has under other names."""
    arrays = dict(np.load(path, allow_pickle=False)) if path.exists() else {}
    for name, part in parts.items():
        for field, array in part._asdict().items():
            arrays[f"{name}.{field}"] = array.astype(np.float16) if array.size >= HALVED_FROM else array
    with path.open("wb") as file:
        np.savez(file, **arrays)
