"""Times opweave beside ONNX Runtime, PyTorch, NumPy and numexpr."""
