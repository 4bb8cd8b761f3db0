import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from training.evaluate import mean_average_precision, word_recall
from training.labelled import read_crops, read_photos
from training.photo_scenes import photo_scene
from training.targets import target_maps


def test_neighbouring_words_become_one_line(photo_labels: Path) -> None:
    assert len(photo_scene(read_photos(photo_labels, complete=True)[0], None).lines) == 2


def test_a_partly_labelled_photo_gives_no_negatives(photo_labels: Path) -> None:
    maps = target_maps(photo_scene(read_photos(photo_labels, complete=False)[0], None))
    assert maps[..., 0].any()
    assert not maps[maps[..., 0] == 0, 1].any()


def test_a_missing_photo_is_named(photo_labels: Path) -> None:
    (photo_labels.parent / "3.png").unlink()
    with pytest.raises(ValueError, match=r"3\.png"):
        read_photos(photo_labels, complete=True)


def test_crops_are_split_the_same_way_in_a_folder_and_a_zip(tmp_path: Path) -> None:
    folder = tmp_path / "crops"
    folder.mkdir()
    for number in range(200):
        cv2.imwrite(str(folder / f"{number}.png"), np.zeros((20, 50), np.uint8))
    (folder / "labels.tsv").write_text("".join(f"{number}.png\tgate {number}\n" for number in range(200)))
    archive = Path(shutil.make_archive(str(folder), "zip", folder))
    training = {crop.text for crop in read_crops(folder, held_out=False)}
    validation = {crop.text for crop in read_crops(archive, held_out=True)}
    assert validation and not training & validation and len(training | validation) == 200


def test_word_recall_ignores_what_a_search_ignores() -> None:
    assert word_recall([("Café, gate 12", "CAFE gate 13 -"), ("exit", "exit")]) == 0.75


def test_retrieval_gives_no_credit_for_ties() -> None:
    assert mean_average_precision(["north", "south"], [["N0RTH"], ["SOUTH GATE"]]) == 1
    assert mean_average_precision(["north", "south"], [[], []]) == 0.5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_crops_as_windows_saves_and_zips_them(tmp_path, encoding):
    (folder := tmp_path / "crops").mkdir()
    cv2.imwrite(str(folder / "1.png"), np.zeros((20, 50), np.uint8))
    (folder / "labels.tsv").write_text("1.png\tcafé\r\n", encoding, newline="")
    archive = Path(shutil.make_archive(str(folder), "zip", tmp_path, "crops"))
    assert [crop.text for crop in read_crops(archive, held_out=False)] == ["café"]
    (folder / "labels.tsv").write_text("1.png café", encoding)
    with pytest.raises(ValueError, match=r"line 1 of .* has no tab"):
        read_crops(folder, held_out=False)


@pytest.mark.parametrize("words", ['[{"text": "a", "box": [50, 50, 20, 10]}]', '[{"text": "a", "bbox": []}]', "7"])
def test_a_bad_photo_label_is_named(photo_labels, words):
    photo_labels.write_text(f'\n{{"image": "0.png", "words": {words}}}')
    with pytest.raises(ValueError, match="line 2"):
        read_photos(photo_labels, complete=True)
