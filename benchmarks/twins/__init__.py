"""The same networks from Keras and from PyTorch, to show that an ONNX file costs what a TFLite file does."""
