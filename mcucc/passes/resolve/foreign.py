"""Explains why mcucc does not compile an operator, and what the user can do about it."""

from __future__ import annotations

from mcucc.ir import Node

_DATA_DEPENDENT = "the shape of its output depends on the data, and firmware needs every size at compile time"
_RANDOM = "it draws random numbers; export the model for inference, or pass the noise in as an input"
_TABLE = "a hash table has no fixed size; do the look-up outside the model, or use an embedding"
_TEXT = "it works on strings, which have no fixed size; handle the text outside the model"
_NPU = "the model was compiled by {} and holds commands for {}; give mcucc the file from before that step"

_CAUSES = {
    "WHERE": f"{_DATA_DEPENDENT}; use the form with three arguments, tf.where(condition, x, y)",
    "UNIQUE": f"{_DATA_DEPENDENT}; do this step outside the model",
    "MULTINOMIAL": _RANDOM,
    "RANDOM_STANDARD_NORMAL": _RANDOM,
    "RANDOM_UNIFORM": _RANDOM,
    "STABLEHLO_RNG_BIT_GENERATOR": _RANDOM,
    "HASHTABLE": _TABLE,
    "HASHTABLE_FIND": _TABLE,
    "HASHTABLE_IMPORT": _TABLE,
    "HASHTABLE_SIZE": _TABLE,
    "SKIP_GRAM": _TEXT,
    "ethos-u": _NPU.format("Vela", "an Ethos-U NPU"),
    "edgetpu-custom-op": _NPU.format("the Edge TPU compiler", "an Edge TPU"),
    "NeutronGraph": _NPU.format("the Neutron converter", "a Neutron NPU"),
}


def foreign_cause(node: Node) -> str:
    if node.op in _CAUSES:
        return _CAUSES[node.op]
    if node.is_custom and "TensorList" in node.op:
        return (
            "mcucc compiles only lists of constant length that are read and written by index; use a tf.TensorArray "
            "of a fixed size, or export the model with a batch size of 1 and without SELECT_TF_OPS"
        )
    if node.op.startswith("Flex"):
        return (
            "a Flex operator needs the whole of TensorFlow; convert the model without SELECT_TF_OPS, and replace "
            "the layers that the converter then names"
        )
    if node.is_custom:
        return (
            "mcucc does not know this custom operator; write it as a C function, and name that with "
            f"--custom-op {node.op}=my_function"
        )
    return "mcucc does not compile this operator; express the layer with those that `mcucc ops` lists"
