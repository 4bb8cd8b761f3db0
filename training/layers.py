"""The building blocks of both networks."""

from torch import Tensor, nn

Pair = tuple[int, int]


def unit(
    inputs: int,
    outputs: int,
    kernel: Pair = (3, 3),
    *,
    stride: Pair = (1, 1),
    padding: Pair = (1, 1),
    dilation: Pair = (1, 1),
) -> nn.Sequential:
    """Convolution, normalisation and ReLU, which export folds into one operation."""
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.03), nn.ReLU(inplace=True))


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        change: Tensor = super().forward(input)  # type: ignore[no-untyped-call]
        return input + change
