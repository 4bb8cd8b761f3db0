import importlib
import json
import shutil
from pathlib import Path

import pytest

pytest.importorskip("torch")

import numpy as np
import torch

from framegrep.spot.neural import integers
from training import evaluate, export, ranges, stages, train
from training.alphabet import Alphabet
from training.exported import Exported, exported_alphabet
from training.labelled import read_photos
from training.loop import load_checkpoint
from training.optimiser import orthogonalise, schedule
from training.reader import Reader


@pytest.fixture(autouse=True)
def leave_the_process_alone(monkeypatch: pytest.MonkeyPatch) -> None:
    """Training changes how the process allocates and rounds, which other tests must not inherit."""
    for module in (train, stages):
        monkeypatch.setattr(module, "set_up", torch.set_num_threads)


def run(network: str, folder: Path, steps: int, *options: object) -> None:
    train.main([network, "--run", str(folder), "--steps", str(steps), "--decay", "0", *map(str, options)])


def test_orthogonalise_evens_out_singular_values() -> None:
    matrix = torch.randn(24, 100, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1.5, 24)[:, None]
    for values in map(torch.linalg.svdvals, (orthogonalise(matrix), orthogonalise(matrix.T))):
        assert values.min() > 0.6 and values.max() < 1.25


def test_the_rate_rises_holds_and_falls() -> None:
    assert [schedule(step, 2000, 0.5) for step in (0, 500, 1000, 1500, 2000)] == [0.01, 1, 1, 0.5, 0]


@pytest.mark.parametrize("network", ["reader", "detector"])
def test_a_resumed_run_equals_an_unbroken_one(network: str, font_folder: Path, tmp_path: Path) -> None:
    for folder, steps in ("whole", 2), ("broken", 1), ("broken", 2):
        run(network, tmp_path / folder, steps, "--fonts", font_folder)
    whole, broken = (load_checkpoint(tmp_path / folder / f"{network}.pt") for folder in ("whole", "broken"))
    for part in "network", "average":
        torch.testing.assert_close(whole[part], broken[part], rtol=0, atol=0)


def test_a_retrained_model_exports_and_still_reads(
    font_folder: Path, photo_labels: Path, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    alphabet, model = tmp_path / "alphabet.txt", tmp_path / "model"
    alphabet.write_text("ZYXWVUTSRQPONMLKJIHGFEDCBA 0123456789 ©", "utf-8-sig")
    data = ["--fonts", str(font_folder), "--photos", str(photo_labels), "--partial-photos", str(photo_labels)]
    gently = "--start-from", "builtin", "--rate", 0.0001
    run("reader", tmp_path, 1, *gently, *data, "--alphabet", alphabet)
    run("detector", tmp_path, 1, *gently, *data, "--teacher", "builtin")
    export.main([str(tmp_path), str(model)])

    assert exported_alphabet(model).covers("©") and not exported_alphabet(model).covers("a")
    photo = read_photos(photo_labels, complete=True)[0]
    assert {line.text for line in Exported(model).lines(photo.image)} == {"NORTH GATE", "12"}
    capsys.readouterr()
    evaluate.main([str(model), "--samples", "10", *data])
    assert json.loads(capsys.readouterr().out)["read: overlays"] > 0.7


def test_export_keeps_every_weight(font_folder: Path, tmp_path: Path) -> None:
    run("reader", tmp_path, 1, "--fonts", font_folder)
    export.main([str(tmp_path), str(tmp_path / "model")])
    reader = Reader(Alphabet().classes)
    export.import_weights(reader, tmp_path / "model", Alphabet())
    torch.testing.assert_close(reader.state_dict(), load_checkpoint(tmp_path / "reader.pt")["average"])
    assert (tmp_path / "model/det/inference.onnx").exists()


def test_a_run_cannot_change_its_alphabet(
    font_folder: Path, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    run("reader", tmp_path, 0, "--fonts", font_folder)
    (tmp_path / "digits.txt").write_text("0123456789")
    with pytest.raises(SystemExit):
        run("reader", tmp_path, 1, "--alphabet", tmp_path / "digits.txt")
    assert "--start-from" in capsys.readouterr().err


def test_a_character_that_nothing_shows_is_refused(font_folder, tmp_path, capsys):
    (tmp_path / "alphabet.txt").write_text("0123456789ABCDEF北京", "utf-16")
    with pytest.raises(SystemExit):
        run("reader", tmp_path, 1, "--fonts", font_folder, "--alphabet", tmp_path / "alphabet.txt")
    assert "no font or crop has 京北" in capsys.readouterr().err


@pytest.mark.parametrize("engine", ["attributes", "characters"])
def test_recipe_of_a_paper_makes_all_the_arrays_that_ship(engine, tmp_path, font_folder, photo_labels):
    recipe, shipped = (
        importlib.import_module(f"{top}.{engine}{end}")
        for top, end in (("training", ".__main__"), ("framegrep.spot", ""))
    )
    weights = shutil.copy(shipped.WEIGHTS, tmp_path / "weights.npz")
    recipe.main([str(weights), "--share", "0.002", "--fonts", str(font_folder), "--photos", str(photo_labels)])
    with np.load(weights) as made, np.load(shipped.WEIGHTS) as old:
        assert {name: made[name].shape for name in made} == {name: old[name].shape for name in old}
        assert not any(np.array_equal(made[name], old[name]) for name in made if made[name].size > 100)


def test_ranges_are_measured_for_the_layers_that_ship(ppocr, font_folder, tmp_path):
    ranges.main([ppocr, str(tmp_path / "ranges.npz"), "--scenes", "3", "--fonts", str(font_folder), "--latin"])
    with np.load(tmp_path / "ranges.npz") as made, np.load(integers.RANGES) as old:
        assert {name: made[name].shape for name in made} == {name: old[name].shape for name in old}
        assert all((made[name][0] < made[name][1]).all() for name in made)
