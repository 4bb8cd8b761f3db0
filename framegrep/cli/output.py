"""Writing results and messages. Text from video and file names never reaches a terminal as control codes."""

import json
import logging
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from framegrep.sighting import Hit
from framegrep.timing import written

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPED = {code: chr(code).encode("unicode_escape").decode() for code in _CONTROLS}


def printable(text: str) -> str:
    return text.translate(_ESCAPED)


def say(message: str) -> None:
    print(f"framegrep: {printable(message)}", file=sys.stderr)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_log() -> None:
    log = logging.getLogger("framegrep")
    log.setLevel(logging.INFO)
    log.handlers = [_Messages()]
    log.propagate = False


def say_each_once() -> None:
    """For a list of queries, each of which would get the same notice."""
    said: set[str] = set()

    def new(record: logging.LogRecord) -> bool:
        known = record.getMessage() in said
        said.add(record.getMessage())
        return not known

    logging.getLogger("framegrep").handlers[0].addFilter(new)


def print_json(record: Mapping[str, object]) -> None:
    print(json.dumps(record))


def print_hits(hits: Sequence[Hit], *, name_query: bool) -> None:
    """Into a pipe, a line of tab-separated fields for each hit. On a terminal, hits are grouped by source."""
    heading = None
    for hit in hits:
        box, text = ",".join(map(str, hit.box)), printable(hit.text or "")
        start, end = written(hit.start), "" if hit.end is None else written(hit.end)
        if not sys.stdout.isatty():
            fields = printable(hit.source), start, end, f"{hit.score:.2f}", box, text
            print(*[printable(hit.query)] * name_query, *fields, sep="\t")
            continue
        if heading != (hit.query, hit.source):
            heading = hit.query, hit.source
            query = f"  {printable(hit.query)}" if name_query else ""
            print(_styled(printable(short(hit.source)), "35") + _styled(query, "1"))
        period = "image" if hit.end == 0 else f"{start} - {end}" if end else start
        period = "  ".join(filter(None, (period, hit.timecode, hit.date)))
        print(f"  {_styled(period, '32')}  {text}  {_styled(f'box {box}  score {hit.score:.2f}', '2')}")


def short(source: str) -> str:
    """Relative, if it is under the working folder."""
    path, here = Path(source), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else source


def _styled(text: str, code: str) -> str:
    # Importing Rich for this would take a quarter of a search's time.
    return text if os.environ.get("NO_COLOR") or not text else f"\x1b[{code}m{text}\x1b[0m"
