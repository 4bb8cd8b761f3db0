"""Whether an index that was killed at random moments, and then finished, holds what one clean run gives.

python -m benchmarks.kills DIR [--model M] [--kills 50]
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness.killing import after_kills, everything, index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--kills", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        began = time.monotonic()
        index(arguments.folder, Path(scratch, "clean"), arguments.model)
        longest, clean = (time.monotonic() - began) / 3 + 1, everything(Path(scratch, "clean"))
        finished = after_kills(arguments.folder, Path(scratch), arguments.model, arguments.kills, longest)
    print(f"{arguments.kills} kills over {len(finished)} indexes of {len(clean)} sightings: ", end="")
    print(f"{finished.count(clean)} are the same as the clean one")
    raise SystemExit(finished.count(clean) != len(finished))


if __name__ == "__main__":
    main()
