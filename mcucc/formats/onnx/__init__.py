"""ONNX files. Importing anything in this package imports `onnx`, which is slow, so only an ONNX file leads here."""
