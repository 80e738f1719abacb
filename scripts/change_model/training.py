"""Draw the sequences, fit the network, and write it as ONNX."""

import io

import numpy as np
import torch

from change_model.network import ChangeNetwork, loss_of
from change_model.noise import HEIGHT, WIDTH
from change_model.sequences import CLEAR, FRAMES_OF_EACH, LEVELS, SCENES, SMOKE, examples
from emberline.detect.watch.background import PLANES
from emberline.detect.watch.change import CELL_PX
from emberline.runtime.atomic import working_file

PARTS, VIEWS_OF_PART = 30, 100
STEPS, BATCH = 12_000, 32
# Planes of one number are scaled together.
_ALIKE = [0, 1, 1, 2, 1, 1, 2, 2, 3, 2, 4, 4]


def part(work, number):
    """Planes and labels, which are kept in `work`."""
    files = [work / f"change-{name}-{number}.npy" for name in ("planes", "labels")]
    if not files[1].exists():
        count = VIEWS_OF_PART * SCENES * FRAMES_OF_EACH
        planes = np.empty((count, HEIGHT, WIDTH, PLANES), np.int8)
        labels = np.empty((count, HEIGHT // CELL_PX, WIDTH // CELL_PX), np.uint8)
        drawn = (each for seed in range(VIEWS_OF_PART) for each in examples([number, seed]))
        for index, (own, labels[index]) in enumerate(drawn):
            planes[index] = own.transpose(1, 2, 0)
        for file, values in zip(files, (planes, labels), strict=True):
            with working_file(file) as scratch, scratch.open("wb") as opened:
                np.save(opened, values)
    return [np.load(file, "r") for file in files]


def batch_of(parts, rng):
    chosen = [
        (parts[rng.integers(len(parts))], rng.integers(len(parts[0][0]))) for _ in range(BATCH)
    ]
    planes, labels = (torch.from_numpy(np.stack([p[k][i] for p, i in chosen])) for k in (0, 1))
    if rng.random() < 0.5:
        planes, labels = planes.flip(2), labels.flip(2)
    # Cut at a chance place, and given another contrast and colour, no example comes twice.
    top, left = rng.integers(5, size=2)
    rows, columns = slice(top, top + labels.shape[1] - 4), slice(left, left + labels.shape[2] - 4)
    labels = labels[:, rows, columns]
    planes = planes[:, *(slice(CELL_PX * at.start, CELL_PX * at.stop) for at in (rows, columns))]
    gains = np.exp(rng.normal(0, 0.12, (BATCH, 1, 1, 5)))[..., _ALIKE] / LEVELS
    planes = planes.bfloat16().mul_(torch.from_numpy(gains).bfloat16())
    return planes.permute(0, 3, 1, 2), labels == SMOKE, labels == CLEAR


def fit(network, parts, steps, rate=0.01):
    rng, losses = np.random.default_rng(0), []
    kernels, others = (
        [each for each in network.train().parameters() if (each.ndim == 2) == is_matrix]
        for is_matrix in (True, False)
    )
    optimisers = [
        torch.optim.Muon(kernels, rate, weight_decay=0.03, momentum=0.9, ns_steps=4),
        torch.optim.AdamW(others, rate, weight_decay=0),
    ]
    for step in range(1, steps + 1):
        planes, smoke, clear = batch_of(parts, rng)
        with torch.autocast("cpu", torch.bfloat16):
            odds = network(planes)
        loss = loss_of(odds.float(), smoke, clear)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / 100, 1 - step / steps)
            optimiser.step()
        losses.append(loss.item())
        if step % 250 == 0:
            print(f"Step {step} of {steps}: loss {np.mean(losses[-250:]):.3f}", flush=True)
    return network.eval()


def as_onnx(network):
    stored, sides = io.BytesIO(), {"planes": {2: "rows", 3: "columns"}, "odds": {1: "r", 2: "c"}}
    torch.onnx.export(
        network,
        (torch.zeros(1, PLANES, HEIGHT, WIDTH),),
        stored,
        input_names=["planes"],
        output_names=["odds"],
        dynamic_axes=sides,
        dynamo=False,
    )
    return stored.getvalue()


def train(work, out):
    torch.manual_seed(0)
    parts = [part(work, number) for number in range(PARTS)]
    network = fit(ChangeNetwork(), parts, STEPS)
    with working_file(out) as scratch:
        scratch.write_bytes(as_onnx(network))
