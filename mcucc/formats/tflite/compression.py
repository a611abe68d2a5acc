"""Expands the weights that TensorFlow Lite Micro's compression tool has packed.

Bits are packed from the top of each byte down. The decoders raise Unsupported if the bytes do not fit the tensor.
"""

from __future__ import annotations

import numpy as np

from mcucc.formats.tflite.binary_reader import read_root
from mcucc.formats.tflite.schema import Document, load_schema
from mcucc.ir import Array, DType, Tensor
from mcucc.util.errors import require

DECODE = "TFLM_DECODE"
HEADER_BYTES = 16
LOOK_UP, HUFFMAN, PRUNED = range(3)
ONE_TABLE = 15
"""In place of the axis along which each channel has a look-up table of its own."""
TOO_SHORT = "its compressed weights end too soon; compress the model again"


def compressed_tensors(metadata: Array) -> dict[tuple[int, int], Document]:
    """Reads COMPRESSION_METADATA, which the tool wrote before it had TFLM_DECODE. Keys are (subgraph, tensor)."""
    root = read_root(bytes(metadata), load_schema("metadata"), "CompressionMetadata")
    return {
        (index, entry["tensor"]): entry | {"version": root["schema_version"]}
        for index, subgraph in enumerate(root.get("subgraphs", ()))
        for entry in subgraph.get("lut_tensors", ())
    }


def decoded_by_metadata(tensor: Tensor, packed: Array, entry: Document, tables: Array) -> Array:
    """Returns the value of a tensor that `compressed_tensors` lists. Each quantised channel has a table."""
    require(entry["version"] <= 1, f"its compression has version {entry['version']}, and mcucc knows version 1")
    values, axis = _values(tables, tensor), channel_axis(tensor)
    stride = len(values) // (1 if axis is None else tensor.shape[axis])
    return _looked_up(tensor, packed, entry["index_bitwidth"], values, stride, axis)


def decoded(tensor: Tensor, packed: Array, ancillary: Array) -> Array:
    """Returns the value of an output of TFLM_DECODE. `ancillary` is a header, and then the method's tables."""
    require(len(ancillary) >= HEADER_BYTES, TOO_SHORT)
    method, version, _, _, method_version, settings, stride = ancillary[:7].tolist()
    require(
        method in (LOOK_UP, HUFFMAN, PRUNED) and version == method_version == 1,
        f"it uses version {version}.{method_version} of compression method {method}, which mcucc does not know; "
        "give the model from before compression",
    )
    tables = ancillary[HEADER_BYTES:]
    if method == HUFFMAN:
        return _from_huffman_codes(tensor, packed, tables, entry_bits=16 << (settings & 1), bits=(settings >> 4) + 1)
    values = _values(tables, tensor)
    if method == PRUNED:
        return _unpruned(tensor, packed, values)
    return _looked_up(tensor, packed, settings & 7, values, stride, table_axis(tensor, ancillary))


def _values(raw: Array, tensor: Tensor) -> Array:
    dtype = tensor.dtype
    require(dtype.is_numeric and dtype is not DType.INT4, f"a tensor of {dtype} cannot be compressed")
    return raw != 0 if dtype is DType.BOOL else np.frombuffer(bytes(raw), dtype.numpy, len(raw) // dtype.itemsize)


def channel_axis(tensor: Tensor) -> int | None:
    return tensor.quantization.axis if tensor.quantization and tensor.is_per_channel else None


def table_axis(tensor: Tensor, ancillary: Array) -> int | None:
    """Returns the axis along which each index has a look-up table of its own, or None if there is one table.

    Older tools always state axis 0, and mean the axis of quantisation. The number of tables tells them apart.
    """
    settings, stride = ancillary[5:7].tolist()
    stated, tables = settings >> 4, len(_values(ancillary[HEADER_BYTES:], tensor)) // max(stride, 1)
    if stated == ONE_TABLE:
        return None
    if stated == 0 and tensor.shape[:1] != (tables,):
        return channel_axis(tensor)
    if stated == 0 and (axis := channel_axis(tensor)) and tensor.shape[axis] == tables:
        return axis
    require(stated < tensor.rank, f"it has a look-up table for each index of axis {stated} of {tensor}")
    return int(stated)


def _along(axis: int, values: Array, tensor: Tensor) -> Array:
    return values.reshape(-1, *(1,) * (tensor.rank - 1 - axis))


def _fields(packed: Array, count: int, bits: int) -> Array:
    require(8 * len(packed) >= count * bits, TOO_SHORT)
    rows = np.unpackbits(packed, count=count * bits).reshape(count, bits)
    return np.asarray(np.packbits(rows, axis=1).ravel() >> (8 - bits))


def _looked_up(tensor: Tensor, packed: Array, bits: int, values: Array, stride: int, axis: int | None) -> Array:
    """Each element is an index into its channel's table. The tables start `stride` values apart."""
    require(1 <= bits <= 7, f"its indices have {bits} bits, and must have 1 to 7")
    indices = _fields(packed, tensor.size, bits).reshape(tensor.shape).astype(np.int32)
    if axis is not None:
        indices += _along(axis, stride * np.arange(tensor.shape[axis], dtype=np.int32), tensor)
    require(indices.max(initial=-1) < len(values), "an index is outside its look-up table; compress the model again")
    return np.asarray(values[indices])


def _unpruned(tensor: Tensor, packed: Array, values: Array) -> Array:
    """One bit for each element says whether it is the next of `values`, or else its channel's zero point."""
    is_stored = _fields(packed, tensor.size, 1).reshape(tensor.shape) != 0
    count = np.count_nonzero(is_stored)
    require(count <= len(values), TOO_SHORT)
    dense = np.zeros(tensor.shape, values.dtype)
    if tensor.quantization:
        zero_points, axis = np.array(tensor.quantization.zero_points), channel_axis(tensor)
        dense[...] = zero_points[0] if axis is None else _along(axis, zero_points, tensor)
    dense[is_stored] = values[:count]
    return dense


def _from_huffman_codes(tensor: Tensor, packed: Array, tables: Array, entry_bits: int, bits: int) -> Array:
    """The first `bits` bits of a code index the first table, whose entry is a symbol or leads to a further table.

    From the top, an entry has a flag that is set for a symbol, a 4-bit count, and a value. For a symbol, these are how
    many of the index's bits belong to the code, and the symbol. Otherwise they are one less than the bits that index
    the next table, and the distance to that table.
    """
    types = (DType.INT8, DType.INT16) if entry_bits == 32 else (DType.INT8,)
    require(tensor.dtype in types, f"Huffman tables of {entry_bits} bits cannot give {tensor.dtype}")
    entries = np.frombuffer(bytes(tables), f"<u{entry_bits // 8}", 8 * len(tables) // entry_bits).tolist()
    require(8 * len(packed) >= tensor.size, TOO_SHORT)
    stream, position, value_bits = bytes(packed) + bytes(3), 0, entry_bits - 5
    symbols: list[int] = []
    table, width = 0, bits
    while len(symbols) < tensor.size:
        require(position < 8 * len(packed), TOO_SHORT)
        window = int.from_bytes(stream[position >> 3 : (position >> 3) + 3])
        at = table + ((window >> (24 - (position & 7) - width)) & ((1 << width) - 1))
        require(at < len(entries), "a code is outside its Huffman table; compress the model again")
        head, value = divmod(entries[at], 1 << value_bits)
        is_symbol, count = divmod(head, 16)
        if is_symbol:
            symbols.append(value)
            position, table, width = position + min(count, width), 0, bits
        else:
            position, table, width = position + width, at + value, count + 1
    return np.array(symbols, np.int32).astype(tensor.dtype.numpy).reshape(tensor.shape)
