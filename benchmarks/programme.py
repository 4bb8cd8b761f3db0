"""What the live benchmarks' cameras show: a minute of 720p in which made-up words come and go beside a clock."""

import random
from pathlib import Path
from typing import NamedTuple

from footage.labelled import Author
from footage.render import Text, film, landscape, write_video

SECONDS, RATE = 60, 25


class Showing(NamedTuple):
    word: str
    first: int  # frames
    end: int


def programme(folder: Path, seed: int) -> tuple[Path, list[Showing]]:
    """The video is rendered once. It has a keyframe every 2 s, and no B-frames."""
    chance, frame = random.Random(seed), 10
    showings: list[Showing] = []
    words = [word for word in dict.fromkeys(Author(seed, ()).words(400).split()) if len(word) >= 7]
    while frame + 40 < SECONDS * RATE:
        showings.append(Showing(words[len(showings)], frame, frame + chance.randint(25, 38)))
        frame = showings[-1].end + chance.randint(10, 16)
    texts = [Text(f"CAM {seed} 10:42:{n:02}", 20, 12, n, n + 1, size=22) for n in range(SECONDS)]
    for word, first, end in showings:
        place, plate = (chance.randint(40, 900), chance.randint(90, 620)), chance.choice([None, (60, 40, 20)])
        texts.append(Text(word, *place, first / RATE, end / RATE, size=chance.randint(24, 48), plate=plate))
    if not (path := folder / f"programme-{seed}.mp4").exists():
        folder.mkdir(parents=True, exist_ok=True)
        frames = film(texts, landscape(1280, 720, seed), SECONDS, RATE)
        write_video(path.with_suffix(".part.mp4"), frames, RATE, bf="0", sc_threshold="0").rename(path)
    return path, showings
