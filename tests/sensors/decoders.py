"""Detection heads in plain NumPy, as their models' authors describe them. Each takes real values, channels last."""

import numpy as np
from scipy import ndimage


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def yolo_list(fields, has_objectness):
    """From [boxes, fields] in pixels, to rows of class, score, centre and size."""
    scores = fields[:, 4 + has_objectness :]
    best = np.minimum(scores.max(axis=1), 1) * (np.minimum(fields[:, 4], 1) if has_objectness else 1)
    return np.column_stack([scores.argmax(axis=1), best, fields[:, :4]])


def yolo_grid(grid, anchors, size, is_darknet):
    """Likewise from [rows, columns, anchors x fields]."""
    rows, columns, _ = grid.shape
    anchors = np.reshape(anchors, (-1, 2))
    raw = grid.reshape(rows, columns, len(anchors), -1)
    cells = np.stack(np.meshgrid(range(columns), range(rows)), axis=-1)[:, :, None]
    centres = sigmoid(raw[..., :2]) if is_darknet else 2 * sigmoid(raw[..., :2]) - 0.5
    sizes = np.exp(raw[..., 2:4]) if is_darknet else (2 * sigmoid(raw[..., 2:4])) ** 2
    fields = np.concatenate(
        [(centres + cells) * size / (columns, rows), sizes * anchors, sigmoid(raw[..., 4:])], axis=-1
    )
    return yolo_list(fields.reshape(-1, raw.shape[-1]), True)


def suppressed(boxes, size, threshold=0.25, overlap=0.45, most=10):
    """Rows of class, score, left, top, width and height."""
    boxes = boxes[boxes[:, 1] >= threshold]
    boxes = boxes[np.argsort(-boxes[:, 1], kind="stable")]
    starts, stops = boxes[:, 2:4] - boxes[:, 4:] / 2, boxes[:, 2:4] + boxes[:, 4:] / 2
    shared = np.clip(np.minimum(stops[:, None], stops) - np.maximum(starts[:, None], starts), 0, None).prod(axis=-1)
    areas = boxes[:, 4] * boxes[:, 5]
    clashes = (shared > overlap * (areas[:, None] + areas - shared)) & (boxes[:, :1] == boxes[:, 0])
    kept = []
    for at in range(len(boxes)):
        kept += [at] * (not clashes[at, kept].any())
    starts, stops = np.clip(starts, 0, size), np.clip(stops, 0, size)
    return np.column_stack([boxes[:, :2], starts, stops - starts])[kept[:most]]


def fomo(grid, size, threshold=0.5, most=10):
    cell, found = np.divide(size, grid.shape[1::-1]), []
    for label, scores in enumerate(np.moveaxis(grid, -1, 0)[1:]):
        blobs, _ = ndimage.label(scores >= threshold, np.ones((3, 3)))
        for number, (y, x) in enumerate(ndimage.find_objects(blobs), 1):
            box = *cell * (x.start, y.start), *cell * (x.stop - x.start, y.stop - y.start)
            found.append([label, scores[blobs == number].max(), *box])
    return np.reshape(sorted(found, key=lambda row: -row[1])[:most], (-1, 6))
