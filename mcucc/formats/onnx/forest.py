"""ONNX's lists of tree nodes, as the tables of our operator TREES."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mcucc.formats.onnx.builder import constant
from mcucc.formats.onnx.tensors import require_room
from mcucc.ir import DType, Tensor
from mcucc.util.errors import require

# Whether each test holds for a value below its threshold, at it, and above it.
_OUTCOMES = {
    "BRANCH_LEQ": (1, 1, 0),
    "BRANCH_LT": (1, 0, 0),
    "BRANCH_GTE": (0, 1, 1),
    "BRANCH_GT": (0, 0, 1),
    "BRANCH_EQ": (0, 1, 0),
    "BRANCH_NEQ": (1, 0, 1),
}


class TreeNode(NamedTuple):
    tree: int
    id: int
    mode: str
    feature: int
    threshold: float
    if_true: int
    if_false: int
    nan_is_true: int


class Vote(NamedTuple):
    tree: int
    id: int
    score: int
    weight: float


def tree_tables(nodes: list[TreeNode], votes: Iterable[Vote], depth: int, scores: int) -> list[Tensor]:
    """`depth` is the number of features. A tree's first node is its root."""
    by_leaf: dict[tuple[int, int], list[Vote]] = defaultdict(list)
    by_tree: dict[int, list[int]] = defaultdict(list)
    for vote in votes:
        require(0 <= vote.score < scores, f"a leaf votes for output {vote.score}, and it has {scores}")
        by_leaf[vote.tree, vote.id].append(vote)
        by_tree[vote.tree].append(vote.score)
    # Boosting has a tree for each class, and a forest has every class in each leaf.
    width = max((max(each) - min(each) + 1 for each in by_tree.values()), default=1)
    require_room((len(nodes), width))
    tables = _Tables({(node.tree, node.id): node for node in nodes}, depth)
    roots = list({node.tree: node for node in reversed(nodes)}.values())
    roots.sort(key=lambda root: root.tree)
    columns = {root.tree: min(min(by_tree[root.tree], default=0), scores - width) for root in roots}
    for node in (node for node in nodes if node.mode == "LEAF"):
        leaf = [0.0] * width
        for vote in by_leaf[node.tree, node.id]:
            leaf[vote.score - columns[node.tree]] += vote.weight
        tables.add_leaf(node, tuple(leaf))
    starts = [tables.add_tree(root) for root in roots]
    require(starts, "it has no trees")
    features, thresholds, *children = zip(*(tables.branches or [(0, 0.0, -1, -1)]), strict=True)
    whole = [constant(each, DType.INT32) for each in (starts, list(columns.values()), features)]
    return [*whole, constant(thresholds), constant(np.transpose(children), DType.INT32), constant(list(tables.leaves))]


class _Tables:
    """Equal leaves and equal subtrees are stored once."""

    def __init__(self, nodes: dict[tuple[int, int], TreeNode], depth: int) -> None:
        self.nodes, self.depth = nodes, depth
        self.leaves: dict[tuple[float, ...], int] = {}
        self.branches: dict[tuple[int, float, int, int], int] = {}
        self.numbers: dict[TreeNode, int] = {}

    def add_leaf(self, node: TreeNode, leaf: tuple[float, ...]) -> None:
        self.numbers[node] = -1 - self.leaves.setdefault(leaf, len(self.leaves))

    def add_tree(self, root: TreeNode) -> int:
        """Children are numbered before their parents."""
        path = [root]
        while root not in self.numbers:
            node = path[-1]
            keys = (node.tree, node.if_true), (node.tree, node.if_false)
            is_sound = all(key in self.nodes for key in keys) and len(path) <= len(self.nodes)
            require(is_sound, f"the file is damaged: tree {node.tree} has a branch that leads to no leaf")
            children = [self.nodes[key] for key in keys]
            if waiting := [child for child in children if child not in self.numbers]:
                path.append(waiting[0])
            else:
                self.numbers[path.pop()] = self.add_test(node, *(self.numbers[child] for child in children))
        return self.numbers[root]

    def add_test(self, node: TreeNode, if_true: int, if_false: int) -> int:
        require(0 <= node.feature < self.depth, f"a tree tests feature {node.feature}, and its input has {self.depth}")
        require(node.mode in _OUTCOMES, f"a node's mode must be LEAF, or one of {', '.join(_OUTCOMES)}")
        require(math.isfinite(node.threshold) or node.threshold > 0, f"a tree has the threshold {node.threshold}")
        below, at, above = (if_true if outcome else if_false for outcome in _OUTCOMES[node.mode])
        if_nan = if_true if node.nan_is_true or node.mode == "BRANCH_NEQ" else if_false

        def branch(threshold: float, first: int, second: int) -> int:
            if first == second:
                return first
            return self.branches.setdefault(
                (2 * node.feature + (first == if_nan), threshold, first, second), len(self.branches)
            )

        if below == at:
            return branch(node.threshold, at, above)
        just_below = float(np.nextafter(np.float32(node.threshold), np.float32(-math.inf)))
        return branch(just_below, below, branch(node.threshold, at, above))
