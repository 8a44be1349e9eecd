"""Seeded comparisons of MatMul and Gemm with NumPy."""

import ctypes
import itertools
import mmap

import numpy as np
import pytest

from channel_helpers import assert_tests_pass_on
from helpers import NARROWER_INSTRUCTION_SETS, assert_same
from models import (
    FLOATS,
    allowed_types,
    assert_close,
    assert_matches,
    random_values,
    run,
    run_threaded,
    small_values,
    trials,
    widened,
)
from opweave import ops

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TYPES = ["float16", "float32", "float64", "int32", "int64"]
SIZES = [0, 1, 1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 65, 97, 130, 301]


def product(a, b):
    """The product, with the size of its terms."""
    a, b = widened(a), widened(b)
    return a @ b, np.abs(a) @ np.abs(b) if a.dtype == np.float64 else 0


def test_mat_mul_broadcasts_batches_and_takes_vectors():
    batches = [((), ()), ((), ()), ((3,), ()), ((), (2,)), ((2, 1), (3,)), ((2, 3), (2, 3)), ((0,), (1,))]
    for random, type_name in trials(allowed_types("MatMul"), 20):
        rows, depth, columns = random.choice(SIZES if type_name in FLOATS else SIZES[:-2], 3)
        left, right = batches[random.integers(len(batches))]
        a = random_values(random, (depth,) if random.random() < 0.15 else (*left, rows, depth), type_name)
        b = random_values(random, (depth,) if random.random() < 0.15 else (*right, depth, columns), type_name)
        exact, scale = product(a, b)
        for constants in ([], [1], [0]):
            assert_matches(run("MatMul", a, b, constants=constants), exact, type_name, scale)


def test_mat_mul_is_right_at_every_edge_of_a_tile():
    random = np.random.default_rng(0)
    a, b = small_values(random, (18, 5), "float32"), small_values(random, (5, 70), "float32")
    for rows in range(1, 19):
        for columns in range(1, 71):
            np.testing.assert_array_equal(ops.MatMul(a[:rows], b[:, :columns]), a[:rows] @ b[:, :columns])


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_so_it_is_with_the_lower_tiles_of_narrower_instruction_sets(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "every_edge")


def test_nan_and_infinity_reach_only_their_own_row_and_column_of_a_product():
    a, b = np.ones((7, 9), np.float32), np.ones((9, 19), np.float32)
    a[2, 8], a[5, 0], b[0, 18] = np.inf, 0, np.inf
    for constants in ([], [1]):
        assert_same(run("MatMul", a, b, constants=constants), (a[:, :, None] * b).sum(1))


def test_gemm_transposes_scales_and_broadcasts_its_bias():
    for random, type_name in trials(allowed_types("Gemm"), 14):
        rows, depth, columns = random.choice(SIZES if type_name in FLOATS else SIZES[:-2], 3)
        make = random_values if type_name in FLOATS else small_values
        a, b = make(random, (rows, depth), type_name), make(random, (depth, columns), type_name)
        shapes = [None, (), (1,), (columns,), (1, columns), (rows, 1), (rows, columns)]
        shape = shapes[random.integers(len(shapes))]
        c = None if shape is None else make(random, shape, type_name)
        factors = [1, 1, 0, -0.5, 2.25] if type_name in FLOATS else [1.0, 2.0, 3.0]
        alpha, beta = random.choice(factors, 2).tolist()
        flip_a, flip_b = random.integers(0, 2, 2).tolist()
        exact, scale = product(a, b)
        exact = alpha * exact + (0 if c is None else beta * widened(c))
        inputs = [a.T if flip_a else a, b.T if flip_b else b, c]
        attributes = {"alpha": alpha, "beta": beta, "transA": flip_a, "transB": flip_b}
        old = c is not None and type_name in allowed_types("Gemm", 7)
        for settings in ({}, {"constants": [1], "opset": 7 if old else 13}):
            assert_matches(run("Gemm", *inputs, **attributes, **settings), exact, type_name, 3 * scale + 4)


@pytest.mark.parametrize("type_name", ["float16", "float32", "float64"])
def test_a_large_product_gives_the_same_bits_however_it_is_split_or_packed(type_name):
    random = np.random.default_rng(0)
    for *batch, m, k, n in [
        (131, 384, 771),
        (1, 768, 1031),
        (9, 4099, 35),
        (40, 2500, 101),
        (70, 900, 401),
        (12, 70, 32, 70),
    ]:
        a, b = (random_values(random, (*batch, *shape), type_name) for shape in ((m, k), (k, n)))
        actual, (exact, scale) = run_threaded("MatMul", a, b), product(a, b)
        assert_close(actual, exact, type_name, scale)
        assert_same(run_threaded("MatMul", a, b, constants=[1]), actual)


THIN = [
    *[(1, 4100, 1), (3, 2049, 3), (2, 2055, 4), (2100, 17, 1), (301, 64, 2), (1601, 800, 1), (515, 390, 10)],
    *[(1, 771, 1700), (5, 401, 1003), (8, 133, 401), (19, 3, 1601), (700, 3, 3)],
    *[(1, 390, 4700), (6, 390, 1541)],
]


@pytest.mark.parametrize("type_name", TYPES)
def test_a_thin_product_is_right_in_every_layout(type_name):
    random = np.random.default_rng(0)
    for m, k, n in THIN:
        a, b, c = (small_values(random, shape, type_name) for shape in ((m, k), (k, n), (m, 1)))
        exact = (a.astype(float) @ b.astype(float) + c).astype(type_name)
        for flip_a, flip_b, constants in itertools.product((0, 1), (0, 1), ([], [1])):
            inputs = [np.ascontiguousarray(x.T if flip else x) for x, flip in ((a, flip_a), (b, flip_b))]
            actual = run_threaded("Gemm", *inputs, c, transA=flip_a, transB=flip_b, constants=constants)
            np.testing.assert_array_equal(actual, exact, f"{m, k, n, flip_a, flip_b, constants}")


@pytest.mark.parametrize("type_name", ["bfloat16", "float32", "float64"])
def test_the_bits_of_a_thin_product_do_not_depend_on_strides_or_packing(type_name):
    random = np.random.default_rng(0)
    for m, k, n in THIN:
        a, b = (np.ascontiguousarray(random_values(random, shape, type_name)) for shape in ((m, k), (k, n)))
        expected = run_threaded("MatMul", a, b)
        assert_same(run("MatMul", a, b, constants=[1]), expected)
        for left, right in itertools.product((a, np.asfortranarray(a)), (b, np.asfortranarray(b))):
            assert_same(ops.MatMul(left, right), expected)


def test_an_infinity_in_the_overlap_of_a_dot_product_counts_once():
    for at in range(19):
        a = np.ones((5, 19), np.float32)
        a[1, at] = np.inf
        assert ops.MatMul(a, np.ones(19, np.float32)).tolist() == [19, np.inf, 19, 19, 19]


def before_a_guard_page(array):
    """A copy that ends where readable memory does."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + size), mmap.PAGESIZE, 0) == 0
    copy = memory[size - array.nbytes : size].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize("type_name", TYPES)
def test_few_columns_are_right_at_every_short_depth(type_name):
    random = np.random.default_rng(0)
    for depth, columns in itertools.product(range(1, 36), (1, 2, 3, 4, 5, 8, 9, 17)):
        a, b = (
            before_a_guard_page(small_values(random, shape, type_name))
            for shape in ((random.integers(1, 40), depth), (depth, columns))
        )
        np.testing.assert_array_equal(ops.MatMul(a, b), a @ b)
        np.testing.assert_array_equal(run("MatMul", a, b, constants=[1]), a @ b)


@pytest.mark.parametrize("type_name", TYPES)
def test_a_batch_of_small_matrices_reads_nothing_past_its_end(type_name):
    random = np.random.default_rng(0)
    batches = [((2,), (2,)), ((700,), (700,)), ((3, 50), (3, 50)), ((3, 1), (50,)), ((1, 9), (4, 1))]
    for (left, right), _ in itertools.product(batches, range(20)):
        rows, depth, columns = random.choice([1, 1, 2, 3, 4, 5, 8, 16, 17], 3)
        a, b = (
            before_a_guard_page(small_values(random, shape, type_name))
            for shape in ((*left, rows, depth), (*right, depth, columns))
        )
        np.testing.assert_array_equal(run_threaded("MatMul", a, b), a @ b)
        np.testing.assert_array_equal(ops.MatMul(a, b[..., ::-1, :, :]), a @ b[..., ::-1, :, :])


@pytest.mark.parametrize("type_name", TYPES)
def test_a_lone_dot_product_counts_each_term_once(type_name):
    random = np.random.default_rng(0)
    for depth in (*range(30, 340), 2047, 2048, 2049, 2063, 2064, 4500):
        a, b = (before_a_guard_page(random.integers(-1, 2, (3, depth)).astype(type_name)) for _ in range(2))
        expected = (a.astype(np.int64) * b.astype(np.int64)).sum(1)
        assert ops.MatMul(a[2], b[2]) == expected[2]
        np.testing.assert_array_equal(ops.MatMul(a[:, None], b[..., None]).ravel(), expected)


@pytest.mark.parametrize("columns", [1, 3, 5])
def test_a_small_matrix_takes_no_nan_from_its_neighbours(columns):
    a, b = np.ones((41, 3, 3), np.float32), np.ones((41, 3, columns), np.float32)
    a[1::2] = b[1::2] = np.nan
    assert_same(ops.MatMul(a, b)[::2], np.full((21, 3, columns), 3, np.float32))


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_short_depths_and_batches_are_right_on_narrower_instruction_sets(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "few_columns or small_matri or lone_dot")
