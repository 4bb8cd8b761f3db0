import csv
import io
import json

from hypothesis import given
from hypothesis import strategies as st

from framegrep import Box, Line
from framegrep.export import export
from tests.stored import seen, store


def test_lines_shown_together_are_one_cue(library):
    frame = 1001 / 30000
    store(
        library,
        "a",
        [seen("below", 2 * frame, 3661.5, y=125), seen("above", 2 * frame, 3661.5), seen("next", 4, 5, y=9)],
    )
    assert library.export("a", "srt") == (
        "1\n00:00:00,066 --> 01:01:01,500\nabove\nbelow\n\n2\n00:00:04,000 --> 00:00:05,000\nnext\n\n"
    )


def test_text_stays_text(library):
    text = '=1+1 <i>{\\an8} & "a", --> b'
    store(library, "@name", [seen(text)])
    (row,) = csv.DictReader(io.StringIO(library.export("@name", "csv")))
    assert (row["source"], row["text"], row["x0"]) == ("'@name", f"'{text}", "100")
    assert json.loads(library.export("@name", "jsonl"))["text"] == text
    assert library.export("@name", "vtt").splitlines()[3] == '=1+1 &lt;i&gt;{\\an8} &amp; "a", --&gt; b'
    assert library.export("@name", "srt").splitlines()[2] == '=1+1 ＜i＞｛＼an8｝ & "a", --＞ b'


@given(st.text(st.sampled_from('=+-@;,"\t\r\n a1<>{}&'), min_size=1).filter(str.strip))
def test_no_text_becomes_a_formula_or_a_cue(text):
    line = Line(text, "1-0", 0, 1, 0, text, Box(0, 0, 9, 9), Box(0, 0, 9, 9).quad)
    for delimiter in ",;\t":  # as spreadsheets in other countries part it
        rows = csv.reader(io.StringIO("".join(export([line], "csv")), newline=""), delimiter=delimiter)
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)
    for format, lines in (("srt", 4), ("vtt", 5)):
        written = "".join(export([line], format))
        assert (written.count("\n"), written.count("-->"), "<" in written) == (lines, 1, False)
