"""One autoencoder in ordinary layers, on ordinary crops: what the stack must equal, and must outrun."""

from itertools import pairwise

import torch
from quadwatch.models.photos.autoencoder import CROP_PX, KERNELS_PX, LEARNING_RATE, draw
from torch import nn


def plain_errors(task, channels, steps, device):
    """By photo and crop."""
    draws = draw(task, channels, steps)
    windows = torch.tensor(task.photos, device=device).unfold(1, CROP_PX, 1).unfold(2, CROP_PX, 1)
    tops, lefts = torch.tensor(draws.corners, device=device).unbind(-1)
    crops = torch.cat([photo[top, left] for photo, top, left in zip(windows, tops, lefts, strict=True)])
    crops = crops.contiguous() / 255 - 0.5
    network = _network(channels, draws.weights).to(device)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 2 * (steps - step) / steps))

    def errors(batch):
        return ((network(batch) - batch) ** 2).sum((1, 2, 3))

    for lesson in torch.tensor(draws.lessons, device=device):
        optimiser.zero_grad()
        errors(crops[lesson]).mean().backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return torch.stack([errors(photo) for photo in crops.chunk(len(task.photos))]).cpu().numpy()


def _network(channels, weights):
    sizes = list(zip(pairwise([3, *channels]), KERNELS_PX, strict=True))
    encoder = [nn.Conv2d(narrow, wide, k, k, bias=False) for (narrow, wide), k in sizes]
    decoder = [nn.ConvTranspose2d(wide, narrow, k, k, bias=False) for (narrow, wide), k in sizes[::-1]]
    for layer, weight in zip(encoder, weights, strict=False):
        shape = (*layer.kernel_size, layer.in_channels, layer.out_channels)
        layer.weight.data = torch.tensor(weight).view(shape).permute(3, 2, 0, 1).contiguous()
    for layer, weight in zip(decoder, weights[len(encoder) :], strict=True):
        shape = (layer.in_channels, *layer.kernel_size, layer.out_channels)
        layer.weight.data = torch.tensor(weight).view(shape).permute(0, 3, 1, 2).contiguous()
    return nn.Sequential(*[part for layer in encoder + decoder for part in (layer, nn.SiLU())][:-1])
