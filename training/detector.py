"""The detector: a small feature pyramid that maps where the cores of text lines are."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.layers import Residual, unit
from training.render.pixels import Bytes
from training.scene_batches import DEVIATION, MEAN
from training.targets import FULL_WEIGHT


class Detector(nn.Module):
    """Stages are named for their stride. Nothing but the stem works at stride 4, where each operation costs most."""

    def __init__(self) -> None:
        super().__init__()
        stem = unit(3, 24, (4, 4), stride=(4, 4), padding=(0, 0))
        self.down8 = nn.Sequential(stem, unit(24, 32, stride=(2, 2)), Residual(unit(32, 32)))
        self.down16 = nn.Sequential(unit(32, 48, stride=(2, 2)), Residual(unit(48, 48)))
        self.down32 = nn.Sequential(
            unit(48, 64, stride=(2, 2)),
            Residual(unit(64, 64)),
            Residual(unit(64, 64, padding=(2, 2), dilation=(2, 2))),
            unit(64, 48, (1, 1), padding=(0, 0)),
        )
        self.up16 = unit(48, 32)
        self.up8 = unit(32, 24)
        self.head = nn.Conv2d(24, 4, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -3)

    def forward(self, image: Tensor) -> Tensor:
        """From normalised `[N, 3, H, W]` to logits `[N, 1, H / 4, W / 4]`."""
        fine = self.down8(image)
        middle = self.down16(fine)
        middle = self.up16(middle + functional.interpolate(self.down32(middle), scale_factor=2))
        fine = self.up8(fine + functional.interpolate(middle, scale_factor=2))
        return functional.pixel_shuffle(self.head(fine), 2)


def detector_loss(detector: nn.Module, images: Bytes, maps: Bytes) -> Tensor:
    """Cross-entropy plus Dice."""
    # Whole rows at a time: broadcasting over an axis of three is many times slower.
    mean, deviation = (torch.tensor(values).float().repeat(images.shape[2]) for values in (MEAN, DEVIATION))
    inputs = torch.from_numpy(images).flatten(2).float().sub_(mean).div_(deviation).view(images.shape)
    logits = detector(inputs.permute(0, 3, 1, 2))[:, 0]
    cover, weight = torch.from_numpy(maps[..., 0]) / 255, torch.from_numpy(maps[..., 1]) / FULL_WEIGHT
    entropy = functional.binary_cross_entropy_with_logits(logits, cover, weight)
    scores = logits.sigmoid()
    overlap = (2 * (weight * scores * cover).sum() + 1) / ((weight * (scores * scores + cover * cover)).sum() + 1)
    loss: Tensor = 4 * entropy + 1 - overlap
    return loss
