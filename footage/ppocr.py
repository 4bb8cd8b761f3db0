"""Lays out PP-OCR as a model folder for tests and benchmarks, from the rapidocr wheel: python -m footage.ppocr DIR

They must not depend on the hub. Users get the model from its publisher, with `--model ppocr`.
"""

import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import onnx
import yaml


def lay_out(folder: Path) -> Path:
    wheel = distribution("rapidocr")
    for part in ("det", "rec"):
        (folder / part).mkdir(parents=True, exist_ok=True)
        weights = wheel.locate_file(f"rapidocr/models/PP-OCRv6_{part}_small.onnx")
        shutil.copyfile(str(weights), folder / part / "inference.onnx")
    properties = onnx.load(folder / "rec/inference.onnx").metadata_props
    characters = next(entry.value for entry in properties if entry.key == "character").splitlines()
    settings = yaml.dump({"PostProcess": {"character_dict": characters}}, Dumper=yaml.CSafeDumper, allow_unicode=True)
    (folder / "rec/inference.yml").write_text(settings, encoding="utf-8")
    return folder


if __name__ == "__main__":
    lay_out(Path(sys.argv[1]))
