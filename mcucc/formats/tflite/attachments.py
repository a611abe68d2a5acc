"""The files that TFLite's metadata tools append to a model as a zip, and the labels among them."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Iterator

import numpy as np

from mcucc.formats.tflite.binary_reader import read_root
from mcucc.formats.tflite.schema import Document, load_schema
from mcucc.util import limits
from mcucc.util.errors import ModelError

# Everything that zipfile raises on a damaged archive.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)

# JSON has no end to append to, so there each file is a metadata entry whose name starts with this.
_METADATA_PREFIX = "appended_file:"


def read_zip(data: bytes) -> dict[str, bytes] | None:
    """Returns the files by name: none if there is no zip, and None if it is damaged or past the limits."""
    try:
        if not zipfile.is_zipfile(io.BytesIO(data)):
            return {}
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            if len(entries) > limits.MAX_ATTACHMENTS or sum(e.file_size for e in entries) > limits.MAX_ATTACHED_BYTES:
                return None
            if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
                return None
            return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}
    except ZIP_ERRORS:
        return None


def append_zip(model: bytes, files: dict[str, bytes]) -> bytes:
    stream = io.BytesIO(model)
    stream.seek(0, io.SEEK_END)
    if files:
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def put_in_metadata(document: Document, files: dict[str, bytes]) -> Document:
    if not files:
        return document
    buffers, metadata = list(document.get("buffers", ())), list(document.get("metadata", ()))
    for name, content in files.items():
        metadata.append({"name": _METADATA_PREFIX + name, "buffer": len(buffers)})
        buffers.append({"data": np.frombuffer(content, np.uint8)})
    return document | {"buffers": buffers, "metadata": metadata}


def take_from_metadata(document: Document) -> dict[str, bytes]:
    """Undoes `put_in_metadata`, in place."""
    buffers, metadata = document.get("buffers", []), document.get("metadata", [])
    files = []
    while metadata and metadata[-1]["buffer"] == len(buffers) - 1:
        name = metadata[-1].get("name", "")
        if not (name.startswith(_METADATA_PREFIX) and name.isprintable() and len(_METADATA_PREFIX) < len(name) < 1000):
            break
        metadata.pop()
        files.append((name.removeprefix(_METADATA_PREFIX), bytes(buffers.pop().get("data", b""))))
    if files and not metadata:
        del document["metadata"]
    return dict(reversed(files))


def labels(document: Document, files: dict[str, bytes]) -> tuple[str, ...]:
    """The lines of the file that the metadata gives as an output's labels, or else of one that is named for them."""
    if not files:
        return ()
    named = (name for name in files if "label" in name.lower() and name.lower().endswith(".txt"))
    for name in (*_declared_label_files(document), *named):
        if name in files and len(files[name]) <= limits.MAX_LABELS_BYTES:
            lines = files[name].decode("utf-8-sig", errors="replace").rstrip().splitlines()
            return tuple(line.strip() for line in lines) if len(lines) <= limits.MAX_LABELS else ()
    return ()


def _declared_label_files(document: Document) -> Iterator[str]:
    buffers = document.get("buffers", ())
    index = next((e["buffer"] for e in document.get("metadata", ()) if e.get("name") == "TFLITE_METADATA"), None)
    if index is None or index >= len(buffers):
        return
    try:
        metadata = read_root(bytes(buffers[index].get("data", b"")), load_schema("metadata"), "ModelMetadata")
    except ModelError:
        return  # The model runs without it.
    for subgraph in metadata.get("subgraph_metadata", ()):
        for output in subgraph.get("output_tensor_metadata", ()):
            for file in output.get("associated_files", ()):
                if file["type"] in ("TENSOR_AXIS_LABELS", "TENSOR_VALUE_LABELS"):
                    yield file.get("name", "")
