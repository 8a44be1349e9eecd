"""One LLaMA decoder layer in standard operators, as PyTorch exports it, with random weights."""

import numpy as np
import onnx

_ROPE = """
    {0}_low = Slice({0}, zero, half, last)
    {0}_high = Slice({0}, half, whole, last)
    {0}_negated = Neg({0}_high)
    {0}_turned = Concat<axis = -1>({0}_negated, {0}_low)
    {0}_cos = Mul({0}, cos)
    {0}_sin = Mul({0}_turned, sin)
    {0}_placed = Add({0}_cos, {0}_sin)"""

_HEADS = """
    {0}_flat = MatMul(normed, w{0})
    {0}_split = Reshape({0}_flat, by_head)
    {0} = Transpose<perm = [0, 2, 1, 3]>({0}_split)"""

_RMS_NORM = """
    {1}_wide = Cast<to = 1>({0})
    {1}_square = Pow({1}_wide, two)
    {1}_mean = ReduceMean({1}_square, last)
    {1}_floor = Add({1}_mean, epsilon)
    {1}_root = Sqrt({1}_floor)
    {1}_unit = Div({1}_wide, {1}_root)
    {1}_narrow = Cast<to = {2}>({1}_unit)
    {1} = Mul({1}_gain, {1}_narrow)"""

_BLOCK = """<ir_version: 10, opset_import: ["": 18]>
block ({type}[batch, {tokens}, {width}] x) => ({type}[batch, {tokens}, {width}] y) {{
    {first_norm} {heads} {rope}
    keys = Transpose<perm = [0, 1, 3, 2]>(k_placed)
    products = MatMul(q_placed, keys)
    scaled = Mul(products, scale)
    scores = Add(scaled, mask)
    wide_scores = Cast<to = 1>(scores)
    wide_weights = Softmax<axis = -1>(wide_scores)
    weights = Cast<to = {code}>(wide_weights)
    mixed = MatMul(weights, v)
    by_token = Transpose<perm = [0, 2, 1, 3]>(mixed)
    joined = Reshape(by_token, flat)
    attended = MatMul(joined, wo)
    middle = Add(x, attended)
    {second_norm}
    gate = MatMul(hidden, wgate)
    up = MatMul(hidden, wup)
    opening = Sigmoid(gate)
    silu = Mul(gate, opening)
    gated = Mul(silu, up)
    down = MatMul(gated, wdown)
    y = Add(middle, down)
}}"""


def llama_block(
    tokens: int = 512, width: int = 512, heads: int = 8, dtype: str = "float16"
) -> onnx.ModelProto:
    code = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    text = _BLOCK.format(
        type=onnx.TensorProto.DataType.Name(code).lower(),
        code=code,
        tokens=tokens,
        width=width,
        first_norm=_RMS_NORM.format("x", "normed", code),
        heads="".join(map(_HEADS.format, "qkv")),
        rope="".join(map(_ROPE.format, "qk")),
        second_norm=_RMS_NORM.format("middle", "hidden", code),
    )
    model = onnx.parser.parse_model(text)
    random = np.random.default_rng(0)
    size, inner = width // heads, width * 11 // 4
    shapes = dict.fromkeys(("wq", "wk", "wv", "wo"), (width, width))
    shapes |= {"wgate": (width, inner), "wup": (width, inner), "wdown": (inner, width)}
    angles = np.tile(np.arange(tokens)[:, None] * 10000 ** -(np.arange(0, size, 2) / size), 2)[None, None]
    floats = {name: random.standard_normal(shape) / np.sqrt(shape[0]) for name, shape in shapes.items()}
    floats |= {f"{name}_gain": random.uniform(0.5, 1.5, width) for name in ("normed", "hidden")}
    floats |= {"cos": np.cos(angles), "sin": np.sin(angles), "scale": np.array(size**-0.5)}
    floats["mask"] = np.triu(np.full((1, 1, tokens, tokens), -6e4), 1)
    integers = {"zero": [0], "half": [size // 2], "whole": [size], "last": [-1]}
    integers |= {"by_head": [0, 0, heads, size], "flat": [0, 0, width]}
    arrays = {name: array.astype(dtype) for name, array in floats.items()}
    arrays |= {name: np.array(values, np.int64) for name, values in integers.items()}
    arrays |= {"two": np.array(2, np.float32), "epsilon": np.array(1e-6, np.float32)}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in arrays.items()
    )
    return model
