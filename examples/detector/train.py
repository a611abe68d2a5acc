"""Trains a FOMO detector with PyTorch: a CNN that says, for each cell of a grid, which object has its centre there.

    python train.py PHOTOGRAPHS labels.txt detector.onnx

The photographs have the camera's proportions, and each has a .txt file of boxes in YOLO's format beside it.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

import mcucc

CAMERA, SHAPE, CELL = "rgb565:320x240", (3, 48, 64), 8
ROWS, COLUMNS = SHAPE[1] // CELL, SHAPE[2] // CELL
STEPS, BATCH = 1500, 16


def target(photograph):
    """Each cell's class, where 0 is the background."""
    grid, boxes = np.zeros((ROWS, COLUMNS), np.int64), photograph.with_suffix(".txt").read_text().split()
    for kind, x, y, _, _ in np.array(boxes, float).reshape(-1, 5):
        grid[min(int(y * ROWS), ROWS - 1), min(int(x * COLUMNS), COLUMNS - 1)] = kind + 1
    return grid


def block(inputs, outputs, stride):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU())


def main(folder, labels, output):
    torch.manual_seed(0)
    # The very images that the firmware will make of these scenes.
    images = torch.from_numpy(mcucc.camera_features(CAMERA, folder, SHAPE))
    targets = torch.from_numpy(np.stack([target(each) for each in sorted(folder.glob("*.jpg"))]))
    classes = len(labels.read_text().splitlines())
    model = nn.Sequential(
        block(3, 8, 2), block(8, 16, 2), block(16, 16, 2), block(16, 16, 1), nn.Conv2d(16, 1 + classes, 1)
    )
    loss = nn.CrossEntropyLoss(torch.tensor([0.3] + [1.0] * classes))  # Nearly every cell is background.
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, STEPS)
    for step in range(STEPS):
        batch, mirrored = torch.randint(len(images), (BATCH,)), [[], [-1], [-2], [-1, -2]][step % 4]
        optimiser.zero_grad()
        loss(model(images[batch].flip(mirrored)), targets[batch].flip(mirrored)).backward()
        optimiser.step()
        schedule.step()
    detector = nn.Sequential(model, nn.Softmax(1)).eval()
    program = torch.onnx.export(detector, (images[:1],), input_names=["image"], verbose=False)
    for node in program.model.graph:
        node.metadata_props.clear()  # They hold the paths of this computer's Python files.
    program.save(output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
