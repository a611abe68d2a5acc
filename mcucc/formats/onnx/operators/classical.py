"""The models and preprocessing steps that skl2onnx writes for scikit-learn."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias

import numpy as np

from mcucc.formats.onnx.builder import Builder, Value, constant
from mcucc.formats.onnx.forest import TreeNode, Vote, tree_tables
from mcucc.formats.onnx.operators.activations import softmax_of_last
from mcucc.formats.onnx.operators.matrices import dense
from mcucc.formats.onnx.operators.normalization import divided_unless_zero
from mcucc.formats.onnx.table import ML, Floats, Ints, Results, Texts, reads
from mcucc.formats.onnx.tensors import require_room
from mcucc.ir import DType, Tensor
from mcucc.ir.options import TreeOptions
from mcucc.util.errors import Unsupported, require

Transform: TypeAlias = Literal["NONE", "LOGISTIC", "SOFTMAX"]
KernelType: TypeAlias = Literal["LINEAR", "POLY", "RBF", "SIGMOID"]


def _rows(b: Builder, x: Tensor) -> Tensor:
    """A row of floats for each sample."""
    require(x.rank in (1, 2) and x.size, f"its input {x} must be a row of features for each sample")
    return b.reshape(b.cast(x, DType.FLOAT32), (-1, x.shape[-1]))


def _transformed(b: Builder, scores: Tensor, transform: Transform) -> Tensor:
    if transform == "NONE":
        return scores
    return softmax_of_last(b, scores) if transform == "SOFTMAX" else b.apply("LOGISTIC", scores)


def _label(b: Builder, index: Tensor, classes: Ints | Texts) -> Tensor:
    """Firmware has no strings, so a class that has a name stays an index."""
    b.has_named_classes |= isinstance(classes[0], str)
    is_index = isinstance(classes[0], str) or classes == tuple(range(len(classes)))
    return b.cast(index, DType.INT64) if is_index else b.gather(constant(classes, DType.INT64), index)


def _classified(b: Builder, scores: Tensor, classes: Ints | Texts, transform: Transform) -> Results:
    require(scores.shape[1] == len(classes), f"it has {scores.shape[1]} scores for {len(classes)} classes")
    return _label(b, b.op("ARG_MAX", scores, 1, dtype=DType.INT64), classes), _transformed(b, scores, transform)


@reads("ZipMap", domain=ML, note="The scores stay a tensor, and the classes become the labels")
def zip_map(b: Builder, scores: Tensor, *, classlabels_int64s: Ints = (), classlabels_strings: Texts = ()) -> Tensor:
    return scores


@reads("ArrayFeatureExtractor", domain=ML)
def features_at(b: Builder, x: Value, indices: Tensor) -> Tensor:
    if isinstance(x, list):
        raise Unsupported("its input is a sequence")
    indices = b.reshape(indices, (-1,))
    b.has_named_classes |= x.dtype is DType.STRING
    taken = indices if x.dtype is DType.STRING else b.gather(x, indices, x.rank - 1)
    return b.reshape(taken, (1, -1)) if x.rank == 1 else taken


@reads("Scaler", domain=ML)
def scaler(b: Builder, x: Tensor, *, offset: Floats = (0.0,), scale: Floats = (1.0,)) -> Tensor:
    return b.mul(b.sub(b.cast(x, DType.FLOAT32), offset), scale)


@reads("Normalizer", domain=ML)
def normalizer(b: Builder, x: Tensor, *, norm: Literal["MAX", "L1", "L2"] = "MAX") -> Tensor:
    x = b.cast(x, DType.FLOAT32)
    if norm == "MAX":
        return divided_unless_zero(b, x, b.reduce("REDUCE_MAX", x, [-1]))
    total = b.reduce("SUM", b.apply("ABS" if norm == "L1" else "SQUARE", x), [-1])
    return divided_unless_zero(b, x, total if norm == "L1" else b.apply("SQRT", total))


@reads("Binarizer", domain=ML)
def binarizer(b: Builder, x: Tensor, *, threshold: float = 0.0) -> Tensor:
    return b.cast(b.test("GREATER", x, threshold), x.dtype)


@reads("Imputer", domain=ML)
def imputer(
    b: Builder,
    x: Tensor,
    *,
    imputed_value_floats: Floats = (),
    imputed_value_int64s: Ints = (),
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Tensor:
    missing = replaced_value_float if x.dtype is DType.FLOAT32 else replaced_value_int64
    is_missing = b.test("NOT_EQUAL", x, x) if math.isnan(missing) else b.test("EQUAL", x, missing)
    return b.where(is_missing, imputed_value_floats or imputed_value_int64s, x)


@reads("OneHotEncoder", domain=ML, note="For categories that are numbers. An unknown one gives zeros")
def one_hot_encoder(b: Builder, x: Tensor, *, cats_int64s: Ints, zeros: int = 1) -> Tensor:
    return b.cast(b.test("EQUAL", b.reshape(b.cast(x, DType.INT64), (*x.shape, 1)), cats_int64s), DType.FLOAT32)


@reads("LabelEncoder", domain=ML, note="From numbers to numbers")
def label_encoder(
    b: Builder,
    x: Tensor,
    *,
    default_float: float = -0.0,
    default_int64: int = -1,
    keys_floats: Floats = (),
    keys_int64s: Ints = (),
    values_floats: Floats = (),
    values_int64s: Ints = (),
) -> Tensor:
    keys = keys_floats or keys_int64s
    values = (
        constant((*values_floats, default_float))
        if values_floats
        else constant((*values_int64s, default_int64), DType.INT64)
    )
    require(values.size == len(keys) + 1 and not np.isnan(keys).any(), "it needs a value for each key, and no NaN")
    matches = b.cast(b.test("EQUAL", b.reshape(x, (*x.shape, 1)), keys), DType.INT32)
    return b.gather(values, b.op("ARG_MAX", b.pad(matches, [*[(0, 0)] * x.rank, (0, 1)], 1), -1, dtype=DType.INT32))


@reads("FeatureVectorizer", domain=ML)
def feature_vectorizer(b: Builder, *parts: Tensor, inputdimensions: Ints) -> Tensor:
    rows = zip((_rows(b, part) for part in parts), inputdimensions, strict=True)
    return b.concat([b.pad(each, [(0, 0), (0, size - each.shape[1])]) for each, size in rows], 1)


def _linear(b: Builder, x: Tensor, coefficients: Floats, intercepts: Floats) -> Tensor:
    x = _rows(b, x)
    return dense(
        b, x, constant(np.reshape(coefficients, (-1, x.shape[1]))), constant(intercepts) if intercepts else None
    )


@reads("LinearRegressor", domain=ML)
def linear_regressor(
    b: Builder,
    x: Tensor,
    *,
    coefficients: Floats,
    intercepts: Floats = (),
    post_transform: Literal["NONE"] = "NONE",
    targets: int = 1,
) -> Tensor:
    return _linear(b, x, coefficients, intercepts)


@reads("LinearClassifier", domain=ML)
def linear_classifier(
    b: Builder,
    x: Tensor,
    *,
    coefficients: Floats,
    classlabels_ints: Ints = (),
    classlabels_strings: Texts = (),
    intercepts: Floats = (),
    multi_class: int = 0,
    post_transform: Transform = "NONE",
) -> Results:
    scores = _linear(b, x, coefficients, intercepts)
    return _classified(b, scores, classlabels_strings or classlabels_ints, post_transform)


def _kernel_values(b: Builder, x: Tensor, count: int, vectors: Floats, kind: KernelType, parameters: Floats) -> Tensor:
    """For each sample, one for each support vector."""
    x, (gamma, offset, degree), matrix = _rows(b, x), parameters, constant(np.reshape(vectors, (count, -1)))
    if kind == "RBF":
        squares = b.apply("SQUARED_DIFFERENCE", b.reshape(x, (-1, 1, x.shape[1])), matrix)
        return b.apply("EXP", b.mul(b.reduce("SUM", squares, [2], keeps_dims=False), -gamma))
    if kind == "LINEAR":
        return dense(b, x, matrix)
    line = b.add(b.mul(dense(b, x, matrix), gamma), offset)
    return b.apply("POW", line, degree) if kind == "POLY" else b.apply("TANH", line)


@reads("SVMClassifier", domain=ML, note="Without probabilities")
def support_vector_classifier(
    b: Builder,
    x: Tensor,
    *,
    coefficients: Floats,
    rho: Floats,
    support_vectors: Floats,
    vectors_per_class: Ints,
    classlabels_ints: Ints = (),
    classlabels_strings: Texts = (),
    kernel_params: Floats = (0.0, 0.0, 0.0),
    kernel_type: KernelType = "LINEAR",
    post_transform: Literal["NONE"] = "NONE",
    prob_a: Floats = (),
    prob_b: Floats = (),
) -> Results:
    """Each pair of classes has a score, whose sign gives one of them a vote."""
    require(not prob_a, "it estimates probabilities by iteration; train it with probability=False")
    classes, vectors = classlabels_strings or classlabels_ints, sum(vectors_per_class)
    require(len(rho) == math.comb(len(classes), 2) > 0, f"it has {len(rho)} scores for {len(classes)} classes")
    require_room((len(rho), max(vectors, len(classes))))
    duals = np.reshape(coefficients, (len(classes) - 1, vectors))
    owners, (first, second) = np.repeat(range(len(classes)), vectors_per_class), np.triu_indices(len(classes), 1)
    weights = duals[second - 1] * (owners == first[:, None]) + duals[first] * (owners == second[:, None])
    values = _kernel_values(b, x, vectors, support_vectors, kernel_type, kernel_params)
    scores = dense(b, values, constant(weights), constant(rho))
    to_first, to_second = (np.arange(len(classes))[:, None] == each for each in (first, second))
    first_wins = b.cast(b.test("GREATER", scores, 0), DType.FLOAT32)
    votes = dense(b, first_wins, constant(1.0 * to_first - to_second), constant(to_second.sum(axis=1)))
    label = _label(b, b.op("ARG_MAX", votes, 1, dtype=DType.INT64), classes)
    return label, b.concat([b.apply("NEG", scores), scores], 1) if len(classes) == 2 else scores


@reads("SVMRegressor", domain=ML)
def support_vector_regressor(
    b: Builder,
    x: Tensor,
    *,
    coefficients: Floats,
    rho: Floats,
    kernel_params: Floats = (0.0, 0.0, 0.0),
    kernel_type: KernelType = "LINEAR",
    n_supports: int = 0,
    one_class: int = 0,
    post_transform: Literal["NONE"] = "NONE",
    support_vectors: Floats = (),
) -> Tensor:
    if n_supports:
        x = _kernel_values(b, x, n_supports, support_vectors, kernel_type, kernel_params)
    score = _linear(b, x, coefficients, rho[:1])
    return b.where(b.test("GREATER", score, 0), constant(1), -1) if one_class else score


def _tree_sums(
    b: Builder,
    x: Tensor,
    votes: list[Vote],
    scores: int,
    *,
    nodes_falsenodeids: Ints,
    nodes_featureids: Ints,
    nodes_modes: Texts,
    nodes_nodeids: Ints,
    nodes_treeids: Ints,
    nodes_truenodeids: Ints,
    nodes_values: Floats,
    nodes_hitrates: Floats = (),
    nodes_missing_value_tracks_true: Ints = (),
) -> Tensor:
    require(not b.for_tflite, "TFLite has no operator for decision trees")
    x, nan_is_true = _rows(b, x), nodes_missing_value_tracks_true or (0,) * len(nodes_modes)
    tests = nodes_modes, nodes_featureids, nodes_values, nodes_truenodeids, nodes_falsenodeids, nan_is_true
    nodes = [TreeNode(*each) for each in zip(nodes_treeids, nodes_nodeids, *tests, strict=True)]
    return b.op("TREES", x, *tree_tables(nodes, votes, x.shape[1], scores), options=TreeOptions(scores=scores))


@reads("TreeEnsembleRegressor", domain=ML, attributes_of=_tree_sums)
def tree_regressor(
    b: Builder,
    x: Tensor,
    *,
    n_targets: int,
    target_ids: Ints,
    target_nodeids: Ints,
    target_treeids: Ints,
    target_weights: Floats,
    aggregate_function: Literal["SUM", "AVERAGE"] = "SUM",
    base_values: Floats = (),
    post_transform: Literal["NONE"] = "NONE",
    **attributes: Any,
) -> Tensor:
    votes = [Vote(*each) for each in zip(target_treeids, target_nodeids, target_ids, target_weights, strict=True)]
    sums = _tree_sums(b, x, votes, n_targets, **attributes)
    sums = sums if aggregate_function == "SUM" else b.div(sums, len(set(attributes["nodes_treeids"])))
    return b.add(sums, base_values) if base_values else sums


@reads("TreeEnsembleClassifier", domain=ML, attributes_of=_tree_sums)
def tree_classifier(
    b: Builder,
    x: Tensor,
    *,
    class_ids: Ints,
    class_nodeids: Ints,
    class_treeids: Ints,
    class_weights: Floats,
    base_values: Floats = (),
    classlabels_int64s: Ints = (),
    classlabels_strings: Texts = (),
    post_transform: Transform = "NONE",
    **attributes: Any,
) -> Results:
    """Two classes may share one score, which is the second's probability unless some leaf is below zero."""
    classes = classlabels_strings or classlabels_int64s
    votes = [Vote(*each) for each in zip(class_treeids, class_nodeids, class_ids, class_weights, strict=True)]
    is_shared = len(classes) == 2 and set(class_ids) == {0}
    require(len(classes) > 2 or len(base_values) <= is_shared, "it has a base value for each of two classes")
    sums = _tree_sums(b, x, votes, 1 if is_shared else len(classes), **attributes)
    sums = b.add(sums, base_values) if base_values else sums
    if not is_shared:
        return _classified(b, sums, classes, post_transform)
    is_probability = min(class_weights) >= 0 and post_transform == "NONE"
    both = b.concat([b.sub(int(is_probability), sums), sums], 1)
    return _classified(b, both, classes, post_transform)
