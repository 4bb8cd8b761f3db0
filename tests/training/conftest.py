import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ImageFont


@pytest.fixture(scope="session")
def font_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Pillow's own font, so that the tests need none from the system."""
    folder = tmp_path_factory.mktemp("fonts")
    font = ImageFont.load_default(20)
    assert isinstance(font, ImageFont.FreeTypeFont)
    (folder / "default.ttf").write_bytes(font.font_bytes)
    (folder / "damaged.ttf").write_bytes(b"not a font")
    return folder


@pytest.fixture
def photo_labels(tmp_path: Path) -> Path:
    """Six photos, each with a line of two words and a word below it."""
    image = np.full((200, 320, 3), 230, np.uint8)
    words = []
    for text, x, y in ("NORTH", 20, 60), ("GATE", 140, 60), ("12", 20, 150):
        ink = np.zeros(image.shape[:2], np.uint8)
        cv2.putText(ink, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255,), 2)
        image[ink > 127] = 0
        left, top, width, height = cv2.boundingRect(ink)
        words.append({"text": text, "box": [left, top, left + width, top + height]})
    rows = [{"image": f"{number}.png", "words": words} for number in range(6)]
    for row in rows:
        cv2.imwrite(str(tmp_path / str(row["image"])), image)
    labels = tmp_path / "labels.jsonl"
    labels.write_text("\n".join(map(json.dumps, rows)))
    return labels
