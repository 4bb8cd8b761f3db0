import os
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import pytest

import framegrep
from footage.render import Text, film, landscape, picture, plain, write_video
from framegrep.spot.neural.folder import BUILTIN

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
SCENES = {
    "slanted": Text("Riverside Market", 300, 200, size=40, angle=25),
    "steep": Text("Northern Quarter", 300, 100, size=40, angle=-60),
    "upward": Text("Central Library", 600, 150, size=40, angle=90),
    "downward": Text("Emergency Exit", 600, 150, size=40, angle=-90),
    "tiny": Text("Serial number 48217", 900, 500, size=10, colour=BLACK, plate=WHITE),
    "huge": Text("SALE", -40, -120, size=500, colour=BLACK, plate=WHITE),
}


@pytest.fixture(scope="module", params=["model", "ppocr"])
def scenes(tmp_path_factory, request):
    model = request.getfixturevalue(request.param)
    folder = tmp_path_factory.mktemp("scenes")
    background = landscape(1280, 720, speed=0)
    for name, text in SCENES.items():
        cv2.imwrite(folder / f"{name}.png", picture([text], background))
        later = replace(text, start=0.6, end=1.2)
        write_video(folder / f"{name}.mp4", film([later], background, 1.6))
    with framegrep.open(folder / ".db") as library:
        assert not library.add(folder, model=model).failed
        yield library, folder, request.param


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("kind", ["png", "mp4"])
def test_any_angle_and_size(scenes, name, kind):
    (library, folder, which), text = scenes, SCENES[name]
    if which == "model" and name in ("steep", "downward"):
        pytest.skip("the built-in detector often breaks such lines; its model card says so")
    (hit,) = library.search(text.words, source=folder / f"{name}.{kind}")
    assert (hit.start, hit.end) == ((0.6, 1.2) if kind == "mp4" else (0, 0))
    height, width = text.sprite.shape[:2]
    assert hit.quad.centre == pytest.approx((text.x + width / 2, text.y + height / 2), abs=text.size / 2)
    assert hit.quad.width == pytest.approx(text.face.getlength(text.words), rel=0.25)


def write_chinese(image):
    strokes = [  # of 中山王, since no font for them is sure to be here
        [(5, 25, 75, 25), (5, 55, 75, 55), (5, 25, 5, 58), (75, 25, 75, 58), (40, 0, 40, 85)],
        [(8, 25, 8, 78), (40, 3, 40, 78), (72, 25, 72, 82), (8, 78, 72, 78)],
        [(6, 8, 74, 8), (12, 42, 68, 42), (2, 80, 78, 80), (40, 8, 40, 80)],
    ]
    for place, character in enumerate(strokes):
        for x0, y0, x1, y1 in character:
            cv2.line(image, (90 + 100 * place + x0, 55 + y0), (90 + 100 * place + x1, 55 + y1), WHITE, 7)
    return image


def test_chinese(library, ppocr, tmp_path):
    cv2.imwrite(tmp_path / "sign.png", write_chinese(plain(480, 200)(0)))
    library.add(tmp_path / "sign.png", model=ppocr)
    assert [hit.text for hit in library.search("中山")] == ["中山王"]


def test_builtin_is_small():
    assert sum(file.stat().st_size for file in BUILTIN.rglob("*.onnx")) <= 8_000_000


def test_query_that_the_model_cannot_read_says_so(run, model, tmp_path):
    cv2.imwrite(tmp_path / "sign.png", picture([Text("Harbour", 40, 40)], plain(320, 160)))
    options = tmp_path / "sign.png", "--model", model, "--db", tmp_path / "db"
    assert run("search", "Hårbour №", *options, status=0).stderr == ""
    (line,) = run("search", "牛奶", *options, status=1).stderr.splitlines()
    assert "builtin cannot read CJK (1 source(s)); use --model ppocr" in line
    assert "cannot read Cyrillic" in run("search", "гавань", *options[3:], status=1).stderr


def test_openvino_loads_no_telemetry():
    script = "import sys, framegrep.spot.neural.network; print([m for m in sys.modules if 'telemetry' in m])"
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("det/inference.onnx", None, "it has no det/inference.onnx"),
        ("rec/inference.onnx", b"not a network", "not a usable ONNX model"),
        ("rec/inference.yml", b"PostProcess: {}", "character_dict must list"),
        ("rec/inference.yml", b"PostProcess: {character_dict: [a]}", "classes"),
        ("det/inference.yml", b"PostProcess: {thresh: high}", "must be numbers"),
    ],
)
def test_bad_model_folder(library, tmp_path, file, content, message):
    folder = shutil.copytree(BUILTIN, tmp_path / "model")
    (folder / file).unlink() if content is None else (folder / file).write_bytes(content)
    cv2.imwrite(tmp_path / "sign.png", picture([Text("Harbour", 40, 40)], plain(320, 160)))
    with pytest.raises(framegrep.ModelError, match=message):
        library.add(tmp_path / "sign.png", model=folder)
    assert library.sources() == []
