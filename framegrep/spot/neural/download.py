"""Fetching PP-OCR from its publisher's hub."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import platformdirs
lazy import huggingface_hub as hub  # slow to import, and seldom needed

from framegrep.errors import ModelError, cause
from framegrep.spot.neural import folder


class Pin(NamedTuple):
    repository: str
    revision: str
    path: str  # in the model folder
    sha256: str


_DET = "PaddlePaddle/PP-OCRv6_small_det_onnx", "28fe5895c24fd108c19eb3e8479f4ab385fbfc62"
_REC = "PaddlePaddle/PP-OCRv6_small_rec_onnx", "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
PINS: Sequence[Pin] = (
    Pin(*_DET, folder.DETECTOR, "d73e0058b7a8086bbd57f3d10b8bcd4ff95363f67e06e2762b5e814fe9c9410e"),
    Pin(*_REC, folder.READER, "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634"),
    Pin(*_REC, folder.READER_SETTINGS, "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1"),
)
PROBE_SECONDS = 3

log = logging.getLogger(__name__)


class Unreachable(ModelError):
    """The hub cannot be reached or does not serve the model, or there is no place to keep it."""


def cache() -> Path:
    return platformdirs.user_cache_path("framegrep") / "ppocr"


def is_cached() -> bool:
    return all((cache() / pin.path).is_file() for pin in PINS)


def fetch() -> Path:
    """The model's folder, with every file downloaded if need be, and checked."""
    for pin in PINS:
        target = cache() / pin.path
        if not target.is_file():
            _download(pin, target)
        elif folder.sha256(target) != pin.sha256:
            raise ModelError(f"{target}: digest mismatch; delete the file and it will be downloaded again")
    return cache()


def _download(pin: Pin, target: Path) -> None:
    name = target.name
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        place = tempfile.TemporaryDirectory(dir=target.parent)
    except OSError as error:
        raise Unreachable(f"cannot keep PP-OCR in {cache()} ({cause(error)})") from error
    with place as scratch:
        try:
            # A download retries for minutes. One short request first tells quickly that there is no network.
            url = hub.hf_hub_url(pin.repository, name, revision=pin.revision)
            hub.get_hf_file_metadata(url, token=False, timeout=PROBE_SECONDS)
            log.info("downloading %s from %s", name, pin.repository)
            file = Path(
                hub.hf_hub_download(pin.repository, name, revision=pin.revision, local_dir=scratch, token=False)
            )
        except Exception as error:  # the types are those of whichever HTTP client the hub library uses
            raise Unreachable(f"cannot download {pin.repository} ({cause(error)})") from error
        if (found := folder.sha256(file)) != pin.sha256:
            raise ModelError(f"{pin.repository}/{name}: digest mismatch (expected {pin.sha256}, got {found})")
        shutil.move(file, target)
