"""Draws scenes of balls and boxes, which stand in for your own photographs, with their labels in YOLO's format.

python draw.py FOLDER COUNT SEED
"""

import colorsys
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SIZE = np.array([320, 240])
BALL, BOX = range(2)


def colour(rng, saturations):
    """Of any hue, so that only its shape tells what an object is."""
    rgb = colorsys.hsv_to_rgb(rng.uniform(), rng.uniform(*saturations), rng.uniform(0.55, 1))
    return tuple(round(255 * each) for each in rgb)


def scene(rng):
    """An image, and for each object its class, centre and size."""
    shades = np.uint8([[colour(rng, (0, 0.25)) for _ in range(4)] for _ in range(3)]) // 2
    image = Image.fromarray(shades).resize(SIZE.tolist(), Image.Resampling.BICUBIC)
    pen, objects = ImageDraw.Draw(image), []
    for _ in range(4):  # Clutter, which is no object.
        pen.line(rng.uniform(0, SIZE, (2, 2)).ravel().tolist(), colour(rng, (0, 1)), 2)
    for _ in range(rng.integers(1, 5)):
        kind, centre, side = rng.integers(2), rng.uniform(30, SIZE - 30), rng.uniform(36, 56)
        if all(np.abs(centre - other).max() > 70 for _, other, _ in objects):
            shape = pen.ellipse if kind == BALL else pen.rectangle
            shape([*centre - side / 2, *centre + side / 2], colour(rng, (0.5, 1)))
            objects.append((kind, centre, side))
    return image, objects


def draw(folder, count, seed):
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        image, objects = scene(rng)
        image.save(folder / f"{index:04}.jpg", quality=90)
        rows = [(kind, *centre / SIZE, *side / SIZE) for kind, centre, side in objects]
        np.savetxt(folder / f"{index:04}.txt", rows, "%.4g")


if __name__ == "__main__":
    draw(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
