"""Limits on what mcucc accepts, all well above any model that fits a microcontroller. Past one, it refuses at once."""

from mcucc.util.errors import ModelError

MIB = 1 << 20

MAX_FILE_BYTES = 128 * MIB
MAX_TEXT_BYTES = 64 * MIB
"""For a model spelt out as JSON or as a C array."""
MAX_TEXT_TOKENS = 2_000_000
"""Strings, words, comments and brackets in such a text. Numbers do not count."""
MAX_ATTACHMENTS = 1000
MAX_ATTACHED_BYTES = 16 * MIB
"""The unpacked files of a zip that is appended to a model. A larger zip is left out."""
MAX_LABELS = 100_000
"""A longer list in that zip is left out."""
MAX_LABELS_BYTES = 4 * MIB
MAX_TABLES = 200_000
"""Tensors, operators, buffers and other records in a file."""
MAX_OPERATORS = 4_000
"""A subgraph's operators count once for each place that calls it."""
MAX_OPERANDS = 200_000
"""The inputs and outputs of all those operators together."""
MAX_LISTED_VALUES = 2_000_000
"""Scales and the values of options, all together."""
MAX_NESTING = 8
"""How deep subgraphs may call one another."""
MAX_RANK = 8
MAX_TENSOR_BYTES = 64 * MIB
MAX_CONSTANT_BYTES = 128 * MIB
"""All constants together, once they are unpacked."""
MAX_FOLDED_BYTES = 256 * MIB
"""All that constant folding may compute for one model."""
MAX_WEIGHT_BYTES = 16 * MIB
"""The constants that are left after folding, and again once they are packed."""
MAX_PACKED_BYTES = 32 * MIB
"""The same, counted at each layer that uses them."""
MAX_STEPS = 10_000
MAX_RAM_BYTES = 1024 * MIB
"""So that every offset is an int32."""


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise ModelError(f"The model is too large: it is past mcucc's limit of {limit:,} {what}.")
