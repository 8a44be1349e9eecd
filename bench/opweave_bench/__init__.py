"""Times opweave beside ONNX Runtime, OpenVINO, PyTorch, NumPy and numexpr."""
