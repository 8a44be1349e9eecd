"""Seeded inputs and attributes for each operator of `com.microsoft`."""

from functools import partial

import ml_dtypes
import numpy as np


class Draws:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.byte = self.pick(np.uint8, np.int8)

    def pick(self, *items):
        return items[self.random.integers(len(items))]

    def maybe(self, value):
        return self.pick(value, None)

    def floats(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def wholes(self, low, high, *shape, dtype=np.int32):
        return np.asarray(self.random.integers(low, high, shape)).astype(dtype)

    def codes(self, *shape):
        return self.wholes(0, 256, *shape, dtype=self.byte)

    def weights(self, *shape):
        """Seven bits, with which ONNX Runtime's sums do not saturate on AVX2."""
        return self.wholes(-64, 64, *shape, dtype=np.int8)

    def scale(self, *shape):
        return np.asarray(self.random.uniform(0.02, 0.1, shape), np.float32)

    def quantized(self, *shape):
        return [self.codes(*shape), self.scale(), self.codes()]

    def rows(self):
        return self.pick(1, 2), self.pick(1, 3, 20), self.pick(8, 33, 96)


def mat_mul_n_bits(draw, bits=None):
    bits, block = bits or draw.pick(2, 4, 4, 8), draw.pick(16, 32, 32, 128)
    depth, columns = draw.pick(16, 64, 100, 640), draw.pick(1, 32, 45, 200)
    blocks = -(-depth // block)
    packed = draw.wholes(0, 256, columns, -(-blocks * bits // 8), dtype=np.uint8)
    zeros = draw.pick(None, packed, draw.floats(columns, blocks) + 8 if bits == 4 else None)
    codes = draw.wholes(0, 256, columns, blocks, block * bits // 8, dtype=np.uint8)
    a = draw.floats(draw.pick(1, 1, 2), draw.pick(1, 3, 17, 150), depth)
    inputs = [a, codes, draw.scale(columns, blocks), zeros, None, draw.maybe(draw.floats(columns))]
    return inputs, {"K": depth, "N": columns, "bits": bits, "block_size": block}


def gather_block_quantized(draw):
    dtype, bits = draw.pick((np.uint8, 4), (np.uint8, 8), (ml_dtypes.int4, 4), (ml_dtypes.uint4, 4))
    gathered, blocked = (0, 1) if dtype == np.uint8 else (draw.pick(0, 1), draw.pick(0, -1))
    shape, per_byte = [40, draw.pick(32, 48, 96)], 8 // bits if dtype == np.uint8 else 1
    scales = list(shape)
    scales[blocked] = -(-shape[blocked] // 16)
    data, zeros = (draw.wholes(0, 256, rows, -(-n // per_byte), dtype=dtype) for rows, n in (shape, scales))
    inputs = [data, draw.wholes(-32, 32, 2, 3, dtype=np.int64), draw.scale(*scales), draw.maybe(zeros)]
    settings = {"gather_axis": gathered, "quantize_axis": blocked, "block_size": 16, "bits": bits}
    # ONNX Runtime's Python takes 4 bits only from the model.
    return inputs, settings | {"held": [at for at in (0, 3) if inputs[at] is not None]}


def integer_product(draw, name):
    (*rows, depth), columns = draw.rows(), draw.pick(1, 40, 130)
    lists = draw.pick((), (columns,))
    b, scale, zero, bias = (
        draw.weights(depth, columns),
        draw.scale(*lists),
        draw.weights(*lists),
        draw.floats(columns),
    )
    if name == "DynamicQuantizeMatMul":
        return [draw.floats(*rows, depth), b, scale, draw.maybe(zero), draw.maybe(bias)], {}
    a, a_scale, a_zero = draw.quantized(*rows, depth)
    if name == "MatMulIntegerToFloat":
        return [a, b, a_scale, scale, draw.maybe(a_zero), draw.maybe(zero), draw.maybe(bias)], {}
    settings = {"transA": draw.pick(0, 1), "transB": draw.pick(0, 1), "alpha": draw.pick(1.0, 0.5)}
    a, b = a[0].T if settings["transA"] else a[0], b.T if settings["transB"] else b
    result = draw.pick([], [np.float32(3), draw.codes()])
    return [
        a,
        a_scale,
        a_zero,
        b,
        scale,
        zero,
        draw.maybe(draw.wholes(-999, 999, columns)),
        *result,
    ], settings


def on_codes(draw, name):
    shape = (*draw.rows(), 6)
    x, y = draw.quantized(*shape), [draw.scale(), draw.codes()]
    window = {"kernel_shape": [1, 3], "strides": [1, draw.pick(1, 2)], "pads": [0, 1, 0, 1]}
    layout = {"channels_last": draw.pick(0, 1)}
    fine = [np.float32(1 / 256), np.array(np.iinfo(draw.byte).min, draw.byte)]
    return {
        "QLinearAdd": ([*x, *draw.quantized(*shape[draw.pick(0, 2, 4) :]), *y], {}),
        "QLinearMul": ([*x, *draw.quantized(*shape[draw.pick(0, 2, 4) :]), *y], {}),
        "QLinearConcat": ([*y, *x, draw.codes(*shape), *y], {"axis": draw.pick(0, 2, -1)}),
        "QLinearSigmoid": ([*x, *fine], {}),
        "QLinearLeakyRelu": ([*x, *y], {"alpha": 0.3}),
        "QLinearSoftmax": ([*x, *fine], {"opset": draw.pick(11, 13), "axis": draw.pick(2, -1)}),
        "QLinearAveragePool": ([*x, *y], window | layout | {"count_include_pad": draw.pick(0, 1)}),
        "QLinearGlobalAveragePool": ([*x, *y], layout),
    }[name]


def group_query_attention(draw):
    batch, kv_heads, size = draw.pick(1, 1, 2), draw.pick(1, 3), draw.pick(16, 64)
    heads, length, past = kv_heads * draw.pick(1, 3), draw.pick(1, 1, 5, 70), draw.pick(0, 3, 200)
    batch = 1 if past and length > 1 else batch
    q, k, v = (draw.floats(batch, length, count * size) for count in (heads, kv_heads, kv_heads))
    caches = np.zeros((2, batch, kv_heads, past + draw.pick(0, length, length + 9), size), np.float32)
    caches[..., :past, :] = draw.floats(2, batch, kv_heads, past, size)
    angles = draw.floats(300, draw.pick(8, size // 2))
    rotates = draw.pick(0, 1, 1)
    inputs = [*draw.pick([q, k, v], [np.concatenate([q, k, v], -1), None, None]), *caches]
    inputs += [np.full(batch, past + length - 1, np.int32), np.int32(past + length)]
    inputs += [np.cos(angles), np.sin(angles)] if rotates else [None, None]
    inputs += [None, draw.maybe(draw.floats(1, draw.pick(1, heads), length, past + length))]
    settings = {"num_heads": heads, "kv_num_heads": kv_heads, "do_rotary": rotates, "outputs": 3}
    settings |= {"rotary_interleaved": draw.pick(0, 1), "local_window_size": draw.pick(-1, -1, 4, 90)}
    return inputs, settings | {"softcap": draw.pick(0.0, 0.0, 2.0), "scale": draw.pick(0.0, 0.3)}


def padded_attention(draw, projects):
    batch, heads, size, length, past = (
        draw.pick(1, 3),
        draw.pick(1, 4),
        draw.pick(8, 20),
        draw.pick(1, 7, 40),
        draw.pick(0, 0, 5),
    )
    total, width = past + length, heads * size
    masks = [draw.wholes(0, 2, batch, *rows, total) for rows in ([], [length])]
    for mask in masks:
        mask[..., 0] = 1
    mask = draw.pick(None, draw.wholes(1, total + 1, batch), *masks)
    bias, added = draw.floats(3 * width), draw.maybe(draw.floats(draw.pick(1, batch), heads, length, total))
    caches = draw.floats(2, batch, heads, past, size)
    settings = {"num_heads": heads, "unidirectional": draw.pick(0, 1), "scale": draw.pick(0.0, 0.2)}
    if projects:
        inputs = [draw.floats(batch, length, 12), draw.floats(12, 3 * width) / 4, bias, mask]
        return [*inputs, *([caches] if past else [None, added])], settings | {"outputs": 1 + (past > 0)}
    inputs = [*draw.floats(3, batch, length, width), draw.maybe(bias), mask, added, *(caches if past else [])]
    return inputs, settings | {"outputs": 3 if past else 1}


def rotary_embedding(draw):
    batch, length, heads, pairs = draw.pick(1, 2), draw.pick(1, 9), 3, draw.pick(4, 10)
    x = draw.floats(*draw.pick((batch, length, heads * 20), (batch, heads, length, 20)))
    ids = draw.wholes(0, 20, *draw.pick((1,), (batch, length)), dtype=np.int64)
    settings = {"num_heads": heads, "rotary_embedding_dim": 2 * pairs} if pairs < 10 else {}
    return [x, ids, *draw.floats(2, 30, pairs)], settings | {"interleaved": draw.pick(0, 1)}


def skip_normalization(draw, lists):
    *rows, size = draw.rows()
    inputs = [draw.floats(*rows, size), draw.floats(*rows[draw.pick(0, 1) :], size), draw.floats(size)]
    return [*inputs, *(draw.maybe(draw.floats(size)) for _ in range(lists))], {
        "epsilon": draw.pick(1e-5, 0.5)
    }


def embed_layer_normalization(draw):
    *rows, size = draw.rows()
    segments = draw.pick([None, None], [draw.wholes(0, 2, *rows), draw.floats(2, size)])
    inputs = [
        draw.wholes(0, 50, *rows),
        segments[0],
        *draw.floats(2, 50, size),
        segments[1],
        *draw.floats(2, size),
    ]
    return [*inputs, draw.maybe(draw.wholes(0, 2, *rows)), draw.maybe(draw.wholes(0, 50, *rows))], {
        "outputs": 3
    }


def fused_mat_mul(draw):
    settings = {name: draw.pick(0, 1) for name in ("transA", "transB", "transBatchA", "transBatchB")}
    a, b = draw.floats(2, 3, 5, 33), draw.floats(2, 3, 33, 20)
    factors = [x.swapaxes(2, 3) if settings[f"trans{name}"] else x for name, x in (("A", a), ("B", b))]
    turned = [
        np.moveaxis(x, 2, 0) if settings[f"transBatch{name}"] else x
        for name, x in zip("AB", factors, strict=True)
    ]
    return turned, settings | {"alpha": 0.5}


def fused_gemm(draw):
    activation = draw.pick(
        *({"activation": name} for name in ("Relu", "Sigmoid", "Tanh", "Softsign")),
        {"activation": "LeakyRelu", "activation_alpha": 0.2},
        {"activation": "HardSigmoid", "activation_alpha": 0.3, "activation_beta": 0.4},
    )
    return [draw.floats(9, 33), draw.floats(20, 33), draw.maybe(draw.floats(20))], activation | {
        "transB": 1,
        "beta": 2.0,
    }


ON_CODES = ("Add", "Mul", "Concat", "Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool")
CALLS = {
    "MatMulNBits": mat_mul_n_bits,
    "GatherBlockQuantized": gather_block_quantized,
    **{
        name: partial(integer_product, name=name)
        for name in ("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "QGemm")
    },
    **{f"QLinear{name}": partial(on_codes, name=f"QLinear{name}") for name in ON_CODES},
    "GroupQueryAttention": group_query_attention,
    "MultiHeadAttention": partial(padded_attention, projects=False),
    "Attention": partial(padded_attention, projects=True),
    "RotaryEmbedding": rotary_embedding,
    "SkipLayerNormalization": partial(skip_normalization, lists=2),
    "SkipSimplifiedLayerNormalization": partial(skip_normalization, lists=1),
    "EmbedLayerNormalization": embed_layer_normalization,
    "Gelu": lambda draw: ([draw.floats(*draw.rows())], {}),
    "BiasGelu": lambda draw: ([draw.floats(3, 40), draw.floats(40)], {}),
    "FastGelu": lambda draw: ([draw.floats(3, 40), draw.maybe(draw.floats(40))], {}),
    "QuickGelu": lambda draw: ([draw.floats(*draw.rows())], draw.pick({}, {"alpha": 1.0})),
    "FusedMatMul": fused_mat_mul,
    "FusedGemm": fused_gemm,
}
