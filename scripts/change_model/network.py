"""A small U-Net, which gives the log odds of smoke in each cell of 4 × 4 pixels."""

import torch
from torch import nn
from torch.nn import functional

from emberline.detect.watch.background import PLANES


class _Layer(nn.Module):
    """Its kernels are kept as a matrix, which is what Muon optimises."""

    def __init__(self, inputs, outputs, stride=1, dilation=1, side=3):
        super().__init__()
        self._shape, self._adds = (outputs, side, side, inputs), (inputs, stride) == (outputs, 1)
        self._steps = stride, dilation * ((side - 1) // 2), dilation
        self.kernels = nn.Parameter(nn.init.orthogonal_(torch.empty(outputs, side**2 * inputs)))
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, maps):
        kernels = self.kernels.view(self._shape).permute(0, 3, 1, 2)
        found = self.norm(functional.conv2d(maps, kernels, None, *self._steps)).relu_()
        return maps + found if self._adds else found


class ChangeNetwork(nn.Module):
    """Pictures' sides must be multiples of 16."""

    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(_Layer(PLANES, 32, 2, side=4), _Layer(32, 48, 2), _Layer(48, 48))
        self.middle = nn.Sequential(_Layer(48, 64, 2), _Layer(64, 64), _Layer(64, 64))
        self.coarse = nn.Sequential(_Layer(64, 96, 2), _Layer(96, 96), _Layer(96, 64, dilation=2))
        self.back = _Layer(64, 48)
        self.head = nn.Sequential(_Layer(48, 16), nn.Conv2d(16, 1, 1))
        nn.init.constant_(self.head[1].bias, -4)

    def forward(self, planes):
        fine = self.fine(planes)
        middle = self.middle(fine)
        middle = self.back(middle + functional.interpolate(self.coarse(middle), scale_factor=2))
        return self.head(fine + functional.interpolate(middle, scale_factor=2))[:, 0]


def loss_of(odds, smoke, clear):
    """An alert comes from a frame's highest cell, so that counts for more than the outline."""
    highest = [odds.masked_fill(~kept, -30).flatten(1).logsumexp(1) for kept in (smoke, clear)]
    cells = smoke.sum((1, 2))
    found = highest[0] - cells.clamp(min=1).log()
    peaks = functional.softplus(-found) * (cells > 0) + 1.5 * functional.softplus(highest[1])
    missed = (functional.softplus(-odds) * smoke).sum((1, 2)) / (cells + 2)
    spilt = (functional.softplus(odds) * clear).sum((1, 2)) / 30
    return torch.mean(peaks + 0.4 * (missed + spilt))
