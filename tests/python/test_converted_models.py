"""Models from scikit-learn, XGBoost and LightGBM, exported by default settings, against ONNX Runtime."""

import lightgbm
import numpy as np
import onnx
import onnxmltools
import pandas as pd
import pytest
import skl2onnx
import xgboost
from onnxmltools.convert.common import data_types as declared_for_boosters
from skl2onnx.common import data_types as declared
from sklearn import (
    compose,
    datasets,
    ensemble,
    impute,
    linear_model,
    naive_bayes,
    neighbors,
    preprocessing,
    svm,
)
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import opweave
from ml_helpers import assert_agrees_with_onnxruntime

pytestmark = pytest.mark.filterwarnings("ignore")
FEATURES = 8


def classes_of(count):
    x, y = datasets.make_classification(500, FEATURES, n_informative=5, n_classes=count, random_state=count)
    return x.astype(np.float32), y


CLASSIFIERS = {
    "forest": lambda: ensemble.RandomForestClassifier(21, random_state=0),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(9, max_depth=6, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0),
    "logistic": linear_model.LogisticRegression,
    "linear svm": svm.LinearSVC,
    "svm": svm.SVC,
    "svm with probabilities": lambda: svm.SVC(probability=True, random_state=0),
    "polynomial svm": lambda: svm.NuSVC(kernel="poly", coef0=1, probability=True, random_state=0),
    "sigmoid svm": lambda: svm.SVC(kernel="sigmoid"),
    "naive bayes": naive_bayes.GaussianNB,
    "neighbours": neighbors.KNeighborsClassifier,
}
REGRESSORS = {
    "forest": lambda: ensemble.RandomForestRegressor(11, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingRegressor(n_estimators=20, random_state=0),
    "isolation forest": lambda: ensemble.IsolationForest(n_estimators=3, random_state=0),
    "ridge": linear_model.Ridge,
    "svm": svm.SVR,
    "linear svm": lambda: svm.SVR(kernel="linear"),
    "one class": svm.OneClassSVM,
}


@pytest.mark.parametrize("names", [[3, 8], ["ant", "bee", "cricket", "dragonfly"]], ids=len)
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_of_scikit_learn(name, names):
    x, y = classes_of(len(names))
    estimator = CLASSIFIERS[name]().fit(x[:300], np.array(names)[y[:300]])
    assert_agrees_with_onnxruntime(skl2onnx.to_onnx(estimator, x[:1]), {"X": x[300:]}, 1e-4)


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_regressor_of_scikit_learn(name):
    x, y = classes_of(4)
    model = skl2onnx.to_onnx(
        REGRESSORS[name]().fit(x[:300], y[:300]), x[:1], target_opset={"": 20, "ai.onnx.ml": 3}
    )
    assert_agrees_with_onnxruntime(model, {"X": x[300:]}, 1e-4)


@pytest.mark.parametrize("classes", [None, 2, 3])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_boosted_trees_with_missing_values_and_categories(library, classes):
    x, y = classes_of(classes or 4)
    x[:, 0] = (y * 3 + np.arange(len(y)) % 4) % 9
    x[:, 1:][np.random.default_rng(0).random((len(x), FEATURES - 1)) < 0.1] = np.nan
    if library == "xgboost":
        estimator = (xgboost.XGBClassifier if classes else xgboost.XGBRegressor)(
            n_estimators=20, n_jobs=1
        ).fit(x, y)
    else:
        kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
        estimator = kind(n_estimators=20, n_jobs=1, min_data_per_group=5, verbose=-1).fit(
            x, y, categorical_feature=[0]
        )
    types = [("X", declared_for_boosters.FloatTensorType([None, FEATURES]))]
    model = getattr(onnxmltools, f"convert_{library}")(estimator, initial_types=types)
    first = assert_agrees_with_onnxruntime(model, {"X": x})[0]
    np.testing.assert_allclose(first.ravel(), estimator.predict(x), atol=1e-4)


def test_a_pipeline_of_columns_with_strings():
    x, y = classes_of(3)
    towns = np.array(["Oslo", "Lyon", "Kraków", "東京"], object)[np.abs(x[:, 2:4] * 2).astype(int) % 4]
    table = pd.DataFrame(
        {"a": x[:, 0], "b": np.where(x[:, 1] > 1, np.nan, x[:, 1]), "c": towns[:, 0], "d": towns[:, 1]}
    )
    columns = compose.make_column_transformer(
        (make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler()), ["a", "b"]),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), ["c"]),
        (preprocessing.OrdinalEncoder(), ["d"]),
    )
    pipeline = make_pipeline(columns, ensemble.RandomForestClassifier(9, random_state=0)).fit(table, y)
    kinds = [declared.FloatTensorType] * 2 + [declared.StringTensorType] * 2
    types = [(name, kind([None, 1])) for name, kind in zip(table, kinds, strict=True)]
    feed = {name: table[[name]].to_numpy(np.float32 if name in "ab" else object) for name in table}
    feed["c"] = np.where(feed["c"] == "Oslo", "unseen", feed["c"])
    assert_agrees_with_onnxruntime(skl2onnx.convert_sklearn(pipeline, initial_types=types), feed)


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(),
        TfidfVectorizer(ngram_range=(1, 3), sublinear_tf=True, stop_words=["the"]),
        CountVectorizer(binary=True, lowercase=False, ngram_range=(2, 2)),
        CountVectorizer(analyzer="char"),
    ],
    ids=str,
)
def test_a_text_classifier(vectorizer):
    random = np.random.default_rng(0)
    words = ["The", "warp", "WEFT", "a", "loom,", "thread", "spins.", "Über", "x2"]
    texts = np.array([" ".join(random.choice(words, random.integers(0, 12))) for _ in range(80)], object)
    pipeline = make_pipeline(vectorizer, linear_model.LogisticRegression()).fit(
        texts, random.integers(0, 3, 80)
    )
    model = skl2onnx.convert_sklearn(pipeline, initial_types=[("X", declared.StringTensorType([None, 1]))])
    ours = opweave.Session(model).run(None, {"X": texts[:, None]})
    # ONNX Runtime needs the system to have the locale, and this one is always there.
    for node in model.graph.node:
        if node.op_type == "StringNormalizer":
            node.attribute.append(onnx.helper.make_attribute("locale", "C.UTF-8"))
    assert assert_agrees_with_onnxruntime(model, {"X": texts[:, None]})[1] == ours[1]


def test_a_model_that_takes_a_dict():
    rows = [{"warp": 1.0, "weft": 2.0}, {"weft": 1.0, "loom": 4.0}, {"loom": 1.0}]
    pipeline = make_pipeline(DictVectorizer(), linear_model.LogisticRegression()).fit(rows, ["a", "b", "a"])
    kind = declared.DictionaryType(declared.StringTensorType([1]), declared.FloatTensorType([1]))
    model = skl2onnx.convert_sklearn(pipeline, initial_types=[("X", kind)])
    for row in (rows[1], {"unseen": 3.0}):
        assert_agrees_with_onnxruntime(model, {"X": row})
    session = opweave.Session(model)
    assert [value.type for value in (*session.get_inputs(), *session.get_outputs())] == [
        "map(string,tensor(float))",
        "tensor(string)",
        "seq(map(string,tensor(float)))",
    ]
