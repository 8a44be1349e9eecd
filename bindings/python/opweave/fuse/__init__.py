"""Rewrites a standard model to use fused operators in ONNX Runtime, where they make it faster."""
