"""Einsum against NumPy. Whole numbers make every order of summation exact."""

import numpy as np
import pytest

import opweave
from helpers import assert_same, raises
from models import FLOATS, INTEGERS, dtype_of, run, run_threaded


def random_equation(random):
    lengths = dict(
        zip("abcAZ", random.choice([1, 2, 3, 5, 9, 9, 0], 5, p=[0.163] * 6 + [0.022]), strict=True)
    )
    hidden = random.integers(1, 4, 2).tolist()
    terms, shapes = [], []
    for _ in range(random.choice([1, 2, 2, 2, 3, 4])):
        own = {label: length if random.random() < 0.9 else 1 for label, length in lengths.items()}
        term = random.choice(list(lengths), random.integers(0, 4)).tolist()
        shape = [own[label] for label in term]
        if random.random() < 0.3:
            at = random.integers(len(term) + 1)
            term[at:at], shape[at:at] = ["..."], hidden[random.integers(3) :]
        terms.append("".join(term))
        shapes.append(shape)
    equation = " , ".join(terms)
    if random.random() < 0.7:
        kept = [label for label in lengths if label in equation and random.random() < 0.6]
        equation += "->" + "".join(random.permutation([*kept, "..."]))
    return equation, shapes


@pytest.mark.parametrize("type_name", FLOATS + INTEGERS)
def test_seeded_equations_agree_with_numpy(type_name):
    random = np.random.default_rng(len(type_name))
    for _ in range(600 if type_name == "float32" else 60):
        equation, shapes = random_equation(random)
        inputs = [random.integers(-2, 3, shape[::-1]).T for shape in shapes]
        expected = np.asarray(np.einsum(equation, *inputs)).astype(dtype_of(type_name))
        actual = opweave.ops.Einsum(*(x.astype(expected.dtype) for x in inputs), equation=equation)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (equation, shapes)
        assert (actual == expected).all(), (equation, shapes)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bqhd,bkhd->bhqk", [(2, 70, 3, 33), (2, 50, 3, 33)]),
        ("abc,cd,def->abd", [(20, 30, 40), (40, 50), (50, 6, 7)]),
        ("ij,ij->ij", [(300, 401)] * 2),
        ("ij,ij->j", [(300, 401)] * 2),
        ("ij->", [(300, 401)]),
    ],
)
def test_large_operands_are_shared_among_threads(equation, shapes):
    inputs = [np.random.default_rng(0).integers(-2, 3, shape) for shape in shapes]
    actual = run_threaded("Einsum", *(x.astype(np.float32) for x in inputs), equation=equation)
    np.testing.assert_array_equal(actual, np.einsum(equation, *inputs, optimize=True))


def test_a_chain_starts_with_its_smallest_product():
    column, row = np.ones((200_000, 1), np.float32), np.ones((1, 200_000), np.float32)
    assert_same(run("Einsum", column, row, column, equation="ij,jk,kl"), column * 200_000)


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij", "has 1 terms, but there are 2 inputs"),
        ("ij,jkl", "the term 'jkl' does not fit input 1, which has shape [3,4]"),
        ("i,jk", "the term 'i' does not fit input 0"),
        ("ij,kj", "'j' has length 4 in input 1 [3,4], but 3 before it"),
        ("...,...", "'...' has length 3 in input 1"),
        ("ii,jk", "the diagonal 'i' of input 0 needs equal lengths"),
        ("ij,jk->iz", "'z' in the result"),
        ("ij,jk->ii", "'i' in the result"),
        ("i.j,jk", "only letters and one '...'"),
        ("ij,jk->......", "only letters and one '...'"),
        ("ij,jk->i->k", "only letters and one '...'"),
    ],
)
def test_a_wrong_equation_is_explained(equation, message):
    with raises(message):
        run("Einsum", np.ones((2, 3)), np.ones((3, 4)), equation=equation)
