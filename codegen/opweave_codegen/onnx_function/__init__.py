"""Writes a formula as an ONNX function of standard operators, for opset 18 and later."""
