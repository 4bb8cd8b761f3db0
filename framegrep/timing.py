"""Writing times."""

import math


def milliseconds(time: float) -> int:
    """Rounded down: a cue that began a moment after its frame does would miss that frame."""
    return math.floor(round(time * 1000, 3))


def clock(time: float, hour_digits: int = 1, point: str = ".") -> str:
    seconds, fraction = divmod(milliseconds(time), 1000)
    return f"{seconds // 3600:0{hour_digits}}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{fraction:03}"
