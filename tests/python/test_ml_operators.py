"""The maps, encoders and linear models of ai.onnx.ml."""

import numpy as np
import pytest
from onnx import TensorProto, helper

import opweave
from ml_helpers import assert_agrees_with_onnxruntime, ml_model, run_ml

FLOAT, INT64, STRING = TensorProto.FLOAT, TensorProto.INT64, TensorProto.STRING
WORDS = np.array([["a", "é"], ["", "b"]], object)
ROWS = np.random.default_rng(0).standard_normal((300, 3)).astype(np.float32)


def map_of(key, value):
    return helper.make_map_type_proto(key, helper.make_tensor_type_proto(value, []))


def floats(count, seed=1):
    return np.random.default_rng(seed).standard_normal(count).tolist()


@pytest.mark.parametrize(
    ("name", "x", "settings"),
    [
        (
            "CategoryMapper",
            WORDS,
            {"cats_strings": ["é", "a"], "cats_int64s": [4, 2**62], "default_int64": 7},
        ),
        (
            "CategoryMapper",
            np.int64([4, 5]),
            {"cats_strings": ["é"], "cats_int64s": [4], "default_string": "?"},
        ),
        ("LabelEncoder", WORDS, {"opset": 1, "classes_strings": ["b", "a"]}),
        ("LabelEncoder", np.int64([1, -1, 2]), {"opset": 1, "classes_strings": ["b", "a"]}),
        ("LabelEncoder", np.int64([2**53, 2**53 + 1]), {"keys_int64s": [2**53 + 1], "values_floats": [2.5]}),
        (
            "LabelEncoder",
            np.float32([np.nan, -0.0, 2]),
            {"opset": 4, "keys_floats": [0.0, np.nan], "values_int64s": [1, 2]},
        ),
        ("LabelEncoder", WORDS, {"keys_strings": ["a", ""], "values_strings": ["x", "y"]}),
        ("OneHotEncoder", WORDS, {"cats_strings": ["b", "a", "c"]}),
        ("OneHotEncoder", np.float32([1.5, np.nan, 3, -1e30]), {"cats_int64s": [1, 3, 0]}),
        (
            "Imputer",
            np.float32([[np.nan, 1], [0, np.nan]]),
            {"imputed_value_floats": [7.0], "replaced_value_float": np.nan},
        ),
        (
            "Imputer",
            np.int64([[-1, 1], [0, -1]]),
            {"imputed_value_int64s": [7, 8], "replaced_value_int64": -1},
        ),
        ("FeatureVectorizer", np.int32([[1, 2], [3, 4]]), {"inputdimensions": [3]}),
        ("ZipMap", ROWS[:4], {"classlabels_int64s": [5, 1, 3]}),
        ("ZipMap", ROWS[0], {"classlabels_strings": ["b", "é", "a"]}),
        (
            "LinearRegressor",
            ROWS,
            {"coefficients": floats(6), "intercepts": [1.0, 2.0], "targets": 2, "post_transform": "SOFTMAX"},
        ),
        (
            "LinearClassifier",
            np.int64(ROWS * 9),
            {"outputs": 2, "coefficients": floats(9), "intercepts": floats(3), "classlabels_ints": [4, 5, 6]},
        ),
        (
            "LinearClassifier",
            ROWS[0],
            {
                "outputs": 2,
                "coefficients": floats(3),
                "intercepts": [0.5],
                "classlabels_strings": ["a", "b"],
                "post_transform": "LOGISTIC",
            },
        ),
        (
            "SVMRegressor",
            ROWS,
            {"coefficients": floats(3), "rho": [0.5], "kernel_params": [0.0] * 3, "one_class": 1},
        ),
        (
            "SVMRegressor",
            ROWS,
            {
                "coefficients": floats(2),
                "rho": [0.5],
                "kernel_params": [0.1, 2.0, 4.0],
                "kernel_type": "POLY",
                "n_supports": 2,
                "support_vectors": floats(6),
            },
        ),
        (
            "SVMClassifier",
            ROWS,
            {
                "outputs": 2,
                "coefficients": floats(9),
                "rho": [0.5],
                "kernel_params": [0.0] * 3,
                "classlabels_ints": [4, 5, 6],
            },
        ),
        (
            "SVMClassifier",
            np.float64(ROWS),
            {
                "outputs": 2,
                "coefficients": floats(10),
                "rho": floats(3),
                "kernel_params": [0.5, 0.0, 0.0],
                "kernel_type": "RBF",
                "vectors_per_class": [2, 1, 2],
                "support_vectors": floats(15, 2),
                "classlabels_ints": [4, 5, 6],
            },
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_operator_agrees_with_onnx_runtime(name, x, settings):
    assert_agrees_with_onnxruntime(ml_model(name, x, **settings), {"x": x}, 1e-4)


@pytest.mark.parametrize(
    ("name", "kind", "x", "settings"),
    [
        ("DictVectorizer", (STRING, FLOAT), {"b": 2.0, "c": 1.0}, {"string_vocabulary": ["a", "b"]}),
        ("DictVectorizer", (INT64, FLOAT), {7: 0.5}, {"int64_vocabulary": [1, 7]}),
        ("CastMap", (INT64, FLOAT), {5: 1.5, -1: 2.5}, {}),
        (
            "CastMap",
            (INT64, FLOAT),
            {3: 12.5, 0: 7.0},
            {"cast_to": "TO_INT64", "map_form": "SPARSE", "max_map": 5},
        ),
    ],
)
def test_an_operator_on_a_map_agrees_with_onnx_runtime(name, kind, x, settings):
    assert_agrees_with_onnxruntime(ml_model(name, map_of(*kind), **settings), {"x": x})


def test_functions_take_and_give_dicts():
    assert opweave.ops.DictVectorizer({"b": 2.0}, string_vocabulary=["a", "b"]).tolist() == [[0, 2]]
    assert opweave.ops.CastMap({2: 1.5, 1: 2.0}, cast_to="TO_STRING").tolist() == [["2", "1.5"]]
    assert opweave.ops.DictVectorizer({7: "x"}, int64_vocabulary=[1, 7]).tolist() == [["", "x"]]
    assert opweave.ops.DictVectorizer({"a": 2**60 + 1}, string_vocabulary=["a"]).tolist() == [[2**60 + 1]]
    assert opweave.ops.CastMap({2: "12", 1: "7"}, cast_to="TO_INT64").tolist() == [[7, 12]]
    assert opweave.ops.ZipMap(np.float32([[1, 2]]), classlabels_strings=["a", "b"]) == [{"a": 1, "b": 2}]
    assert opweave.ops.Identity({"a": "b"}) == {"a": "b"}


def test_a_map_may_be_empty_or_come_in_a_list_of_one():
    session = opweave.Session(ml_model("DictVectorizer", map_of(STRING, FLOAT), string_vocabulary=["a"]))
    for x, expected in [({}, 0), ([{"a": 2}], 2), (np.array([{"a": np.float64(3)}]), 3)]:
        assert session.run(None, {"x": x})[0].tolist() == [[expected]]


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({1: 2.0}, "declared with keys of string"),
        ({"a": 1.0, 2: 2.0}, "cannot mix strings and numbers"),
        ({"a": "text"}, "declared as float32"),
        ({"a": [1.0]}, "must be numbers or strings"),
        ([{"a": 1.0}] * 2, "must be one dict"),
        (np.float32([1, 2]), "must be one dict"),
    ],
)
def test_a_wrong_map_is_refused(x, message):
    session = opweave.Session(ml_model("DictVectorizer", map_of(STRING, FLOAT), string_vocabulary=["a"]))
    with pytest.raises(opweave.Error, match=f"input 'x'.*{message}"):
        session.run(None, {"x": x})


def test_a_radial_kernel_is_exact_far_from_the_origin():
    settings = {"kernel_type": "RBF", "kernel_params": [1.0, 0.0, 0.0], "rho": [0.0], "coefficients": [1.0]}
    (y,) = run_ml("SVMRegressor", np.float32([[10001]]), n_supports=1, support_vectors=[10000.0], **settings)
    np.testing.assert_allclose(y, [[np.exp(-1)]], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "x", "settings", "message"),
    [
        (
            "OneHotEncoder",
            WORDS,
            {"cats_strings": ["a"], "zeros": 0},
            "element 1 of x is the unknown category 'é'",
        ),
        ("OneHotEncoder", WORDS, {"cats_int64s": [1]}, "cannot look string up among keys of int64"),
        ("LabelEncoder", WORDS, {"keys_strings": ["a"], "values_int64s": [1, 2]}, "1 keys, but 2 values"),
        ("LabelEncoder", WORDS, {"keys_strings": ["a"]}, "exactly one of the attributes values_"),
        ("Imputer", ROWS, {"imputed_value_floats": [1.0, 2.0]}, "one for each feature"),
        ("ZipMap", ROWS, {"classlabels_int64s": [1]}, "there are 1 labels"),
        ("LinearRegressor", ROWS, {"coefficients": floats(4)}, "takes 4 features"),
        ("LinearRegressor", ROWS, {"coefficients": floats(3), "targets": 2}, "do not make 2 rows"),
        (
            "SVMRegressor",
            ROWS,
            {"coefficients": floats(1), "rho": [0.0], "n_supports": 2, "support_vectors": floats(6)},
            "n_supports is 2",
        ),
        (
            "SVMClassifier",
            ROWS,
            {
                "outputs": 2,
                "coefficients": floats(1),
                "rho": [0.0],
                "vectors_per_class": [1, 1],
                "support_vectors": floats(6),
                "classlabels_ints": [0, 1],
            },
            "coefficients has 1 entries, but needs 2",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_attributes_that_do_not_fit_are_refused(name, x, settings, message):
    with pytest.raises(opweave.Error, match=f"node 'subject'.*{message}"):
        run_ml(name, x, **settings)
