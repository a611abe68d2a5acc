"""Opens an ONNX file, with the weights that it keeps in other files."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.message import DecodeError, Message
from onnx import ModelProto, TensorProto, defs

from mcucc.formats.damage import damaged, quoted
from mcucc.formats.onnx.interface import read_inputs, read_labels
from mcucc.formats.onnx.protos import domain_of
from mcucc.formats.onnx.translator import OnnxTranslator
from mcucc.formats.source import Contents
from mcucc.ir import Graph, Model
from mcucc.util import limits
from mcucc.util.errors import ModelError
from mcucc.util.limits import check_limit

OLDEST_OPSET = 7


def read_onnx(contents: Contents) -> Model:
    proto, sha256 = open_onnx(contents)
    graph = Graph(read_inputs(proto.graph), [], [], proto.graph.name, OnnxTranslator(proto))
    return Model([graph], description=proto.producer_name, labels=read_labels(proto.graph), sha256=sha256)


def open_onnx(contents: Contents) -> tuple[ModelProto, str]:
    """The model with all its weights inside it, and the digest of all that was read."""
    try:
        proto = ModelProto.FromString(contents.data)
    except (DecodeError, UnicodeDecodeError):
        raise damaged("it begins like an ONNX model, and is cut short or altered") from None
    if not proto.graph.output or not proto.opset_import:
        raise damaged(f"this ONNX model has no {'opset' if proto.graph.output else 'outputs'}")
    _check_opset(proto)
    if proto.graph.sparse_initializer:
        raise ModelError("The model has sparse weights, which mcucc does not read from ONNX. Export them dense.")
    digest, total = hashlib.sha256(contents.data), len(contents.data)
    for count, message in enumerate(_messages(proto)):
        check_limit(count, 5 * limits.MAX_TABLES, "records in a file")
        if isinstance(message, TensorProto) and message.data_location == TensorProto.EXTERNAL:
            message.raw_data = _external_data(message, contents.folder, limits.MAX_FILE_BYTES - total)
            message.data_location = TensorProto.DEFAULT
            del message.external_data[:]
            digest.update(message.raw_data)
            total += len(message.raw_data)
            check_limit(total, limits.MAX_FILE_BYTES, "bytes in a file and its data files")
    return proto, digest.hexdigest()


def _check_opset(proto: ModelProto) -> None:
    newest = defs.onnx_opset_version()
    for opset in (each.version for each in proto.opset_import if not domain_of(each.domain)):
        uses_it = any(not domain_of(node.domain) and node.op_type != "Identity" for node in proto.graph.node)
        if opset < OLDEST_OPSET and uses_it:
            cure = "Export it again, or use onnx.version_converter."
            raise ModelError(f"The model has ONNX opset {opset}, and mcucc reads {OLDEST_OPSET} to {newest}. {cure}")
        if opset > newest:
            cure = "Run `pip install --upgrade onnx`, or export it with an older opset."
            raise ModelError(f"The model has ONNX opset {opset}, and mcucc reads {OLDEST_OPSET} to {newest}. {cure}")


def _messages(message: Message) -> Iterator[Message]:
    """Also refuses a name that is not UTF-8, which protobuf hands over as bytes."""
    yield message
    for field, value in message.ListFields():
        if field.type in (field.TYPE_MESSAGE, field.TYPE_STRING):
            for each in [value] if isinstance(value, Message | str | bytes) else value:
                if isinstance(each, Message):
                    yield from _messages(each)
                elif isinstance(each, bytes) and field.name != "doc_string":
                    raise damaged(f"a {field.name} in it is not text")


def _external_data(tensor: TensorProto, folder: Path | None, room: int) -> bytes:
    """No more than one byte past `room`."""
    fields = {each.key: each.value for each in tensor.external_data}
    location = fields.get("location", "")
    subject = f"The model keeps its weights in {quoted(location)}"
    if folder is None:
        raise ModelError(f"{subject}. Give the model's path, and not its bytes, so that this file can be found.")
    try:
        path = (folder / location).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise ModelError(f"{subject}, which is outside its own folder. mcucc reads no file from there.")
        if not path.is_file():
            raise ModelError(f"{subject}, which is missing. Put that file beside the model, under that name.")
        offset, size = int(fields.get("offset", 0)), path.stat().st_size
        length = int(fields.get("length", size - offset))
        if not 0 <= offset <= offset + length <= size:
            raise ModelError(f"{subject}, which is too short: it is damaged, or from another export. Copy it again.")
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(min(length, room + 1))
    except OSError as error:
        raise ModelError(f"{subject}, which cannot be read: {error.strerror}.") from None
    except (ValueError, RuntimeError):
        raise damaged(f"the place of the weights {quoted(tensor.name)} makes no sense") from None
