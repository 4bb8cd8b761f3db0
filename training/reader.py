"""The line reader: a convolutional network with a CTC step for every four columns."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.alphabet import Alphabet
from training.layers import Residual, unit
from training.line_batches import HEIGHT
from training.render.pixels import Bytes

_WINDOW = 65


def _local_mean(image: Tensor) -> Tensor:
    columns = image.mean(2, keepdim=True)
    return functional.avg_pool2d(columns, (1, _WINDOW), 1, (0, _WINDOW // 2), count_include_pad=False)


def standardise(image: Tensor) -> Tensor:
    """Evens out brightness and contrast along the line, so that a long line looks like the short ones of training.

    A little of the whole line's variance keeps an empty stretch from being blown up into noise.
    """
    centred = image - _local_mean(image)
    variance = _local_mean(centred * centred)
    return centred / (0.85 * variance + 0.15 * variance.mean(3, keepdim=True) + 4e-4).sqrt()


class Reader(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            unit(1, 32, (4, 4), stride=(2, 2), padding=(1, 1)),
            unit(32, 64, stride=(2, 2)),
            Residual(unit(64, 64)),
            unit(64, 96, stride=(2, 1)),
            Residual(unit(96, 96)),
            unit(96, 192, (HEIGHT // 8, 1), padding=(0, 0)),
            *(Residual(unit(192, 192, (1, 3), padding=(0, gap), dilation=(1, gap))) for gap in (1, 2, 3)),
        )
        self.head = nn.Conv2d(192, classes, 1)

    def forward(self, image: Tensor) -> Tensor:
        """From `[N, 1, HEIGHT, W]` in -1..1 to logits `[N, W / 4, classes]`."""
        logits: Tensor = self.head(self.body(standardise(image)))
        return logits.squeeze(2).transpose(1, 2)


def reader_loss(reader: nn.Module, alphabet: Alphabet, images: Bytes, texts: list[str]) -> Tensor:
    """CTC loss per character."""
    logits = reader(torch.from_numpy(images)[:, None] / 127.5 - 1)
    targets = torch.tensor([number for text in texts for number in alphabet.encode(text)], dtype=torch.long)
    steps, lengths = torch.full((len(texts),), logits.shape[1]), torch.tensor([len(text) for text in texts])
    scores = logits.log_softmax(2).transpose(0, 1)
    return functional.ctc_loss(scores, targets, steps, lengths, reduction="sum", zero_infinity=True) / max(
        len(targets), len(texts)
    )
