from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from training import preview
from training.alphabet import Alphabet
from training.line_batches import HEIGHT, line_batches
from training.render.backgrounds import Backgrounds
from training.render.dice import Dice
from training.render.fonts import Fonts, find_fonts
from training.render.lines import LineRenderer
from training.render.pixels import rectangle
from training.render.scenes import Scene, SceneRenderer
from training.render.text import Texts
from training.scene_batches import scene_batches
from training.targets import GROWTH, MARGIN, SLACK, STRIDE, core, target_maps


@pytest.fixture(scope="module")
def fonts(font_folder: Path) -> Fonts:
    return Fonts(find_fonts([font_folder], Alphabet()))


@pytest.fixture
def lines(fonts: Fonts) -> LineRenderer:
    return LineRenderer(fonts, Texts(Alphabet()), Backgrounds([], gray=True))


@pytest.fixture
def scenes(fonts: Fonts) -> SceneRenderer:
    return SceneRenderer(fonts, Texts(Alphabet()), Backgrounds([], gray=False))


def test_classes_are_blank_then_characters_then_space() -> None:
    alphabet = Alphabet("ab a\ne\u0301")
    assert alphabet.encode("ab é") == [1, 2, 4, 3]
    assert alphabet.classes == 5


def test_fonts_that_lack_the_alphabet_are_refused(font_folder: Path) -> None:
    with pytest.raises(ValueError, match="no font"):
        Fonts(find_fonts([font_folder], Alphabet("абвгдежз")))


@pytest.mark.parametrize("characters", ["0123456789:", "ABCDEFG", "абвгдАБВГД", Alphabet().characters])
def test_text_keeps_to_what_the_font_draws(characters: str) -> None:
    texts, dice, drawable = Texts(Alphabet(characters)), Dice(0), frozenset(characters[1:] + " ")
    for length in list(range(1, 30)) * 5:
        text = texts.line(dice, length, drawable)
        assert text and drawable.issuperset(text)
        assert text == " ".join(text.split())


def test_word_lists_are_used(tmp_path: Path) -> None:
    (tmp_path / "words").write_bytes("señal\nслово\n".encode())
    texts, dice = Texts(Alphabet(), [tmp_path / "words"]), Dice(0)
    assert "señal" in texts.line(dice, 2000, frozenset(Alphabet().characters + " ")).lower()


def test_line_batches_resume_exactly(lines: LineRenderer) -> None:
    whole = list(islice(line_batches(lines, [], seed=1, start=0, columns=512), 20))
    resumed = next(line_batches(lines, [], seed=1, start=19, columns=512))
    assert np.array_equal(whole[19][0], resumed[0])
    assert whole[19][1] == resumed[1] != next(line_batches(lines, [], seed=2, start=19, columns=512))[1]
    assert all(images.shape[:2] == (len(texts), HEIGHT) and images.shape[2] % 8 == 0 for images, texts in whole)
    assert any("" in texts for _, texts in whole)


def test_scene_batches_resume_exactly(scenes: SceneRenderer) -> None:
    images, maps = list(islice(scene_batches(scenes, [], seed=1, start=0, area=50_000), 27))[-1]
    resumed = next(scene_batches(scenes, [], seed=1, start=26, area=50_000))
    assert np.array_equal(images, resumed[0]) and np.array_equal(maps, resumed[1])
    assert images.shape[1:3] == (maps.shape[1] * STRIDE, maps.shape[2] * STRIDE)


@pytest.mark.parametrize("filmed", [False, True])
def test_ink_lies_where_the_lines_are_said_to_be(scenes: SceneRenderer, filmed: bool) -> None:
    scene = Scene(np.full((400, 600, 3), 128, np.uint8))
    scenes.write(Dice(3), scene, 8, filmed=filmed, inside=True)
    assert len(scene.lines) == len(scene.texts) > 1
    for quad in scene.lines:
        inside = cv2.fillConvexPoly(np.zeros((400, 600), np.uint8), quad.round().astype(np.int32), (1,))
        assert scene.image[inside > 0].std(axis=0).max() > 4


@pytest.mark.parametrize(("width", "height"), [(600, 20), (40, 40), (30, 200)])
def test_a_grown_core_is_the_line_and_its_margin(width: int, height: int) -> None:
    size = np.ptp(core(rectangle(0, 0, width, height)), axis=0) - SLACK
    grown = size + GROWTH * size.prod() / size.sum()
    assert grown == pytest.approx(np.array([width, height]) + 2 * MARGIN * min(width, height), abs=0.01)


def test_unknown_places_do_not_count() -> None:
    scene = Scene(np.zeros((64, 128, 3), np.uint8), [rectangle(8, 8, 100, 28)], [rectangle(0, 40, 128, 64)])
    cover, weight = target_maps(scene).transpose(2, 0, 1)
    assert cover[4, 12] == 255 and not cover[8:].any()
    assert weight[:9].all() and not weight[11:].any()


def test_preview_writes_a_sheet(font_folder: Path, photo_labels: Path, tmp_path: Path) -> None:
    preview.main([str(tmp_path / "sheet.png"), "--fonts", str(font_folder), "--photos", str(photo_labels)])
    assert cv2.imread(str(tmp_path / "sheet.png")) is not None


def test_own_fonts_are_half_of_the_draws(font_folder):
    (own,), others = find_fonts([font_folder], Alphabet()), [*find_fonts([font_folder], Alphabet())] * 300
    fonts, dice = Fonts(others, [own]), Dice(0)
    assert 450 < sum(fonts.pick(dice) is own for _ in range(1000)) < 550


def test_a_script_beside_latin_gets_its_share():
    cyrillic = "абвгдежзиклмнопрстуфхцчшщыэюя"
    alphabet = Alphabet(Alphabet().characters + cyrillic + cyrillic.upper())
    texts, dice = Texts(alphabet), Dice(0)
    text = "".join(texts.line(dice, 20, frozenset(alphabet.characters)) for _ in range(200))
    assert sum(char in cyrillic for char in text.lower()) > 0.15 * len(text)
