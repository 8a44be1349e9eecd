import array
import ctypes
import inspect
import multiprocessing
import re
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import opweave
from helpers import ROOT, assert_same
from models import assert_close, code_of, ints
from opweave import ops

X = np.arange(6, dtype=np.float32).reshape(2, 3)
READ_ONLY = np.broadcast_to(X, X.shape)


class OnlyDlpack:
    def __init__(self, wrapped):
        self.wrapped = wrapped

    def __dlpack__(self, **options):
        return self.wrapped.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.wrapped.__dlpack_device__()


@pytest.fixture
def three_threads():
    opweave.set_threads(3)
    yield
    opweave.set_threads(None)


def test_out_is_filled_and_returned():
    out = np.zeros((3, 4), np.float32)[:, ::2].T
    assert ops.NegXplus1(X, out=out) is out
    assert_same(out, 1 - X)
    first, second = np.empty_like(X), None
    results = ops.AddSharedInput(X, 1, X, out=(first, second))
    assert results[0] is first
    assert_same(results[1], X + X)


def test_works_in_place_and_between_columns_of_one_array():
    table = np.arange(400, dtype=np.float32).reshape(2, 200)
    expected = 1 - table[:, :100]
    ops.NegXplus1(table[:, :100], out=table[:, 100:])
    ops.NegXplus1(table[:, :100], out=table[:, :100])
    assert_same(table, np.hstack([expected, expected]))


@pytest.mark.parametrize("columns", [3, 17, 1024])
def test_a_short_row_is_repeated_over_many_blocks(columns, three_threads):
    x = np.random.default_rng(0).integers(0, 256, (3, 400_009 // columns, columns), np.uint8)
    for row in (x[0, 0].copy(), x[:, :1].copy()):
        assert_same(ops.BitwiseXor(x, row), x ^ row)
        assert_same(ops.BitwiseXor(x[:, 1:], row), x[:, 1:] ^ row)
        changed = x.copy()
        assert_same(ops.BitwiseXor(changed, row, out=changed), x ^ row)


def test_inputs_may_be_named():
    assert_same(ops.Where(y=-X, condition=X > 2, x=X), np.where(X > 2, X, -X))
    assert str(inspect.signature(ops.ReplaceZero)) == "(x, out=None, *, by=0.0, equal=1)"


def test_takes_dlpack_and_buffers_as_inputs_and_outputs():
    out = np.empty((3, 2), np.float32)
    ops.NegXplus1(OnlyDlpack(READ_ONLY.T), out=OnlyDlpack(out))
    assert_same(out, 1 - X.T)
    numbers = array.array("i", [1, 2])
    ops.BitwiseNot(memoryview(numbers), out=numbers)
    assert list(numbers) == [-2, -3]


def test_takes_the_arrays_of_ctypes():
    out = (ctypes.c_float * 2 * 2)()
    assert ops.Neg((ctypes.c_float * 2 * 2)((1, 2), (3, 4)), out=out) is out
    assert [list(row) for row in out] == [[-1, -2], [-3, -4]]
    assert_same(ops.CumSum((ctypes.c_long * 3)(1, 2, 3), 0), np.int64([1, 3, 6]))
    assert_same(ops.Neg(ctypes.c_double(2)), np.float64(-2))


@pytest.mark.parametrize("function", [ops.MulSigmoid, ops.Softmax])
def test_out_in_the_place_of_an_input_gives_a_warning(function):
    x, out = np.float32([0, 0]), np.float32([7, 7])
    with pytest.warns(UserWarning, match="takes 1 input, so argument 2 is overwritten with the result"):
        assert function(x, out) is out
    assert_same(out, function(x))


def test_misaligned_and_byte_swapped_inputs_give_the_same_result():
    misaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    for x in (misaligned, X.astype(">f4")):
        assert_same(ops.NegXplus1(x), 1 - X)


def test_python_numbers_take_the_type_of_the_arrays():
    assert_same(
        ops.Where(X > 2, X.astype(ml_dtypes.bfloat16), -1), np.where(X > 2, X, -1).astype(ml_dtypes.bfloat16)
    )
    assert_same(ops.Equal(np.array([2**64 - 1, 1], np.uint64), 2**64 - 1), [True, False])
    assert_same(ops.Where([True, False], 1, 0.5), [1.0, 0.5])
    assert_same(ops.AddAdd(1, 2, 3), 6.0)


@pytest.mark.parametrize("dtype", [object, str, np.dtypes.StringDType()])
def test_takes_every_kind_of_string_array(dtype):
    words = np.array(["é", "", "weft"], dtype)
    assert_same(ops.Equal(words, "é".encode()), [True, False, False])
    out = np.empty(3, object)
    assert ops.Where([True, False, True], words, "-", out=out).tolist() == ["é", "-", "weft"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.Where(True, X, X[0, :2]), "Where: cannot broadcast x [2,3] with y [2]"),
        (lambda: ops.And(X, X), "And: input x must be bool, not float32"),
        (lambda: ops.Equal(X, X.astype(np.complex64)), "input y: element type complex64 is not supported"),
        (lambda: ops.Neg(X.astype(ml_dtypes.float8_e5m2)), "not float8_e5m2"),
        (lambda: ops.Equal(X.astype(np.int8), 0.5), "x (int8) and y (float64) must have the same type"),
        (lambda: ops.Equal(X.astype(np.int8), 300), "input y: Python integer 300 out of bounds for int8"),
        (lambda: ops.Equal(X.astype(object), "a"), "must hold str or bytes, not float"),
        (lambda: ops.Not(None), "input x: expected an array, not NoneType"),
        (lambda: ops.Not([[True], [True, False]]), "inhomogeneous"),
        (lambda: ops.Less(X), "input y is missing"),
        (lambda: ops.Less(X, X, X, X), "expected 2 inputs (x, y), but got 4"),
        (lambda: ops.Less(X, X, x=X), "x is given twice"),
        (lambda: ops.ReplaceZero(X, value=1), "unknown attribute 'value'; the operator takes by, equal"),
        (lambda: ops.SubMul(X, X, X, negative=0.5), "attribute 'negative' must be an int, not a float"),
        (lambda: ops.BitShift(1, 1), "attribute 'direction' is required"),
        (lambda: ops.NegXplus1(X, out=READ_ONLY), "output y: the array is read-only"),
        (lambda: ops.NegXplus1(X, out=[0]), "output y: expected a writable array, not list"),
        (lambda: ops.NegXplus1(X, out=np.empty(6, np.float32)), "output y must have shape [2,3], not [6]"),
        (lambda: ops.NegXplus1(X, out=np.empty((2, 3))), "output y must be float32, not float64"),
        (lambda: ops.NegXplus1(X, out=X[::-1]), "output y overlaps input x"),
        (lambda: ops.AddSharedInput(X, X, X, out=X), "out must be a tuple of 2 arrays"),
        (
            lambda: ops.Less(np.broadcast_to(1.0, (2**25, 1)), np.broadcast_to(1.0, 2**25)),
            "Unable to allocate",
        ),
        (lambda: opweave.set_threads(0), "from 1 to 1024, not 0"),
    ],
)
def test_a_mistake_is_an_error_that_names_the_cause(call, message):
    with pytest.raises(opweave.Error, match=re.escape(message)):
        call()


def test_no_input_is_copied_and_no_reference_leaks():
    x = np.ones((1000, 1000), np.float32)
    out = np.empty_like(x)
    references = sys.getrefcount(x), sys.getrefcount(out)
    tracemalloc.start()
    for _ in range(20):
        ops.MulAdd(x.T, x[::-1], OnlyDlpack(x[0]), out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000
    assert (sys.getrefcount(x), sys.getrefcount(out)) == references


@pytest.mark.parametrize(("elements", "others_run"), [(1 << 22, True), (2000, False)])
def test_other_python_threads_run_while_a_kernel_does_unless_it_is_brief(elements, others_run):
    # With forced switches all but off, the helper can run only if a call gives up the GIL.
    x, go, seen = np.ones(elements), threading.Event(), []
    ops.MulSigmoid(x, out=x)
    helper = threading.Thread(target=lambda: seen.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        helper.start()
        go.set()
        for _ in range(1000):
            if not seen:
                ops.MulSigmoid(x, out=x)
        assert bool(seen) == others_run
    finally:
        sys.setswitchinterval(interval)
        helper.join()


def _gated(seed):
    return ops.MulMulSigmoid(*np.random.default_rng(seed).standard_normal((2, 300_001), np.float32))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_gives_the_same_bits_on_any_threads_and_after_a_fork(three_threads):
    assert opweave.get_threads() == 3
    with ThreadPoolExecutor(4) as threads:
        concurrent = list(threads.map(_gated, range(8)))
    with multiprocessing.get_context("fork").Pool(2) as processes:
        forked = processes.map_async(_gated, range(8)).get(timeout=120)
    opweave.set_threads(1)
    for seed in range(8):
        assert_same(concurrent[seed], _gated(seed))
        assert_same(forked[seed], _gated(seed))


def test_a_float_default_is_shown_as_it_was_written(cli):
    assert inspect.signature(ops.LeakyRelu).parameters["alpha"].default == 0.01
    assert re.search(r"alpha=0\.01\b", cli("ops", "LeakyRelu")[1])
    assert "alpha: float = 0.01)" in (ROOT / "generated/ops.pyi").read_text()


def test_ops_take_lists_and_former_attributes_as_keywords():
    assert_same(ops.Transpose(X, perm=[1, 0]), X.T)
    assert_same(ops.ReduceSum(X, axes=[1], keepdims=0), X.sum(1))
    assert_same(ops.ReduceSum(X, ints(0)), X.sum(0, keepdims=True))
    for to in (np.float16, code_of("float16")):
        assert_same(ops.Cast(X, to=to), X.astype(np.float16))


def test_ops_take_variadic_inputs_by_position_and_fill_out():
    assert_same(ops.Concat(X, X + 1, axis=0), np.concatenate([X, X + 1]))
    for function, inputs, attributes, expected in [
        (ops.Sum, [X, X, X[0]], {}, X + X + X[0]),
        (ops.Concat, [X, X], {"axis": 1}, np.hstack([X, X])),
        (ops.MatMul, [X, X.T], {}, X @ X.T),
        (ops.Reshape, [X, ints(3, 2)], {}, X.reshape(3, 2)),
    ]:
        out = np.full(expected.shape, -1, np.float32)
        assert function(*inputs, out=out, **attributes) is out
        assert_same(out, expected)


def test_ops_return_optional_outputs_only_on_request():
    assert ops.LayerNormalization(X, X[0]).shape == X.shape
    _, mean = ops.LayerNormalization(X, X[0], outputs=2)
    assert_close(mean, X.mean(1, keepdims=True), "float32")
    assert [part.tolist() for part in ops.TopK(X, ints(1))] == [[[2], [5]], [[2], [2]]]
    parts = ops.Split(X, ints(1, 2), axis=1)
    assert isinstance(parts, tuple)
    assert [part.tolist() for part in parts] == [X[:, :1].tolist(), X[:, 1:].tolist()]


def test_ops_reshape_copies_nothing():
    assert np.shares_memory(ops.Reshape(X, ints(3, -1)), X)
