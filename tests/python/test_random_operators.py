"""The distributions of the random operators. A bound is one that a sound generator misses once in 10^9."""

import math

import numpy as np
import pytest

import opweave
from helpers import assert_same, raises
from models import (
    FLOATS,
    INTEGERS,
    TYPES,
    code_of,
    dtype_of,
    load,
    one_node,
    random_values,
    run,
    run_threaded,
)

COUNT = 200_003
SEEDS = [{}, {"seed": 0.0}, {"seed": -2.5}]


def assert_distributed(numbers, cdf):
    """By the inequality of Dvoretzky, Kiefer and Wolfowitz."""
    shares = cdf(np.sort(numbers.astype(np.float64).ravel()))
    distance = np.abs(shares - (np.arange(shares.size) + 0.5) / shares.size).max()
    assert distance < math.sqrt(math.log(2e9) / (2 * shares.size))


def assert_frequencies(counts, probabilities, draws):
    spread = np.sqrt(draws * probabilities * (1 - probabilities))
    assert (np.abs(counts - draws * probabilities) <= 6.5 * spread).all()


def normal_cdf(x):
    return (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("type_name", ["float16", "float32", "float64"])
def test_uniform_and_normal_numbers_follow_their_distributions(type_name, seed):
    settings = {"shape": [COUNT], "dtype": code_of(type_name), **seed}
    assert_distributed(run("RandomUniform", low=-1.0, high=3.0, **settings), lambda x: (x + 1) / 4)
    assert_distributed(
        run("RandomNormal", mean=1.0, scale=3.0, **settings), lambda x: normal_cdf((x - 1) / 3)
    )


def test_normal_numbers_have_their_tails():
    size = np.abs(run("RandomNormal", shape=[4_000_000], seed=1.0))
    bounds = np.array([2.0, 3, 4])
    assert_frequencies(
        np.array([(size > bound).sum() for bound in bounds]), 2 * normal_cdf(-bounds), size.size
    )


@pytest.mark.parametrize("name", ["RandomUniform", "RandomNormal"])
@pytest.mark.parametrize("type_name", ["float32", "float64"])
def test_numbers_are_unrelated_to_their_neighbours_and_to_those_of_the_next_seed(name, type_name):
    x, y = (run(name, shape=[COUNT], dtype=code_of(type_name), seed=seed) for seed in (1.0, 2.0))
    for a, b in [(x, y), *((x[lag:], x[:-lag]) for lag in (1, 8, 16, 128, 256))]:
        for power in (1, 2):
            assert abs(np.corrcoef(a**power, b**power)[0, 1]) < 6.5 / math.sqrt(COUNT)


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-1, 0), (0.1, 0.11), (-1001, -990), (-3e38, 3e38)])
def test_rounding_takes_no_uniform_number_out_of_its_range(type_name, low, high):
    low, high = float(np.float32(low)), float(np.float32(high))
    x = run("RandomUniform", shape=[COUNT], dtype=code_of(type_name), low=low, high=high).astype(np.float64)
    assert low <= x.min() < x.max() < high


def test_float64_has_more_random_bits_than_float32():
    x = run("RandomUniform", shape=[COUNT], dtype=code_of("float64"), seed=3.0)
    assert_distributed(x * 2.0**40 % 1, lambda x: x)


@pytest.mark.parametrize("name", ["RandomUniform", "RandomNormal"])
def test_a_like_operator_takes_the_shape_and_by_default_the_type(name):
    for type_name in TYPES:
        like = random_values(np.random.default_rng(0), (3, 100), type_name)
        settings = {"seed": 4.0, "dtype": code_of(type_name if type_name in FLOATS else "float16")}
        expected = run(name, shape=[3, 100], **settings)
        assert_same(
            run(f"{name}Like", like, **({"seed": 4.0} if type_name in FLOATS else settings)), expected
        )
    assert run(f"{name}Like", np.float32(1)).shape == ()
    assert run(f"{name}Like", np.empty((2**40, 0), np.float32)).shape == (2**40, 0)


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("RandomUniformLike", {}),
        ("RandomNormalLike", {}),
        ("Bernoulli", {}),
        ("Multinomial", {"sample_size": 9}),
    ],
)
def test_a_seed_repeats_on_any_threads_and_without_one_each_run_is_new(name, attributes):
    x = np.full((300, 701), 0.5, np.float32)
    assert_same(run_threaded(name, x, seed=5.0, **attributes), run(name, x, seed=5.0, **attributes))
    model, _ = one_node(name, [x], constants=[0], **attributes)
    session = opweave.Session(model, rewrite=True)
    assert not np.array_equal(session.run(None, {})[0], session.run(None, {})[0])


def test_two_nodes_without_seeds_draw_different_numbers():
    session = load(
        "() => (float[9] y) { a = RandomNormal<shape = [9]>() b = RandomNormal<shape = [9]>() y = Sub(a, b) }"
    )
    assert session.run(None, {})[0].any()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("type_name", FLOATS)
def test_bernoulli_draws_ones_with_their_probabilities(type_name, seed):
    row = np.array([0, 2**-7, 0.25, 0.5, 0.875, 1, -1, 2, np.nan])
    y = run("Bernoulli", np.tile(row, (30_000, 1)).astype(dtype_of(type_name)), **seed)
    assert y.dtype == dtype_of(type_name)
    assert_frequencies(y.astype(np.float64).sum(0), np.nan_to_num(row).clip(0, 1), len(y))


@pytest.mark.parametrize("type_name", ["bool", *INTEGERS, *FLOATS])
def test_bernoulli_gives_any_type(type_name):
    certain = np.arange(600) % 3 == 0
    y = run("Bernoulli", certain.astype(np.float32), dtype=code_of(type_name))
    assert_same(y, certain.astype(dtype_of(type_name)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("type_name", "index"), list(zip(FLOATS, ["int32", "int64"] * 2, strict=True)))
def test_multinomial_draws_by_the_softmax_of_each_row(type_name, index, seed):
    logits = np.array([[-np.inf, 0, 1, 2, -np.inf], [992, 992, 0, -np.inf, 992]])
    y = run(
        "Multinomial", logits.astype(dtype_of(type_name)), sample_size=30_000, dtype=code_of(index), **seed
    )
    assert (y.dtype, y.shape) == (index, (2, 30_000))
    for row, drawn in zip(logits, y, strict=True):
        weights = np.exp(row - row.max())
        assert_frequencies(np.bincount(drawn, minlength=5), weights / weights.sum(), len(drawn))


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        ("RandomNormal", [], {"shape": [2, -1]}, "negative"),
        ("RandomNormal", [], {"shape": [2**40, 2**40]}, "too large"),
        ("RandomUniform", [], {"shape": [1], "low": 2.0}, "in order, but are 2 and 1"),
        ("RandomUniform", [], {"shape": [1], "high": math.inf}, "must be finite"),
        ("RandomUniform", [], {"shape": [1], "dtype": 6}, "int32"),
        ("RandomNormalLike", [np.int32([1])], {}, "the output would be int32"),
        ("Multinomial", [np.float32([1])], {}, "must be [batch,classes]"),
        ("Multinomial", [np.float32([[]])], {}, "no class to draw"),
        ("Multinomial", [np.float32([[1]])], {"sample_size": -1}, "cannot be negative"),
        ("Multinomial", [np.float32([[1, 2], [np.nan, 0]])], {}, "row 1 is no distribution"),
        ("Multinomial", [np.float32([[np.inf, 0]])], {}, "row 0 is no distribution"),
        ("Multinomial", [np.float32([[-np.inf]])], {}, "row 0 is no distribution"),
    ],
)
def test_a_mistake_names_its_cause(name, inputs, attributes, message):
    with raises(message):
        run(name, *inputs, **attributes)
