"""Tree ensembles, trained on synthetic data, beside ONNX Runtime and the library that trained them."""

import importlib.util
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import opweave

from .measure import race
from .model_files import require
from .peers import onnxruntime_session
from .results import Result

ROW_COUNTS = (1, 100, 10_000)
_FEATURES = 30
_TRAINING_ROWS = 10_000

Predictor = Callable[[np.ndarray], Any]


@dataclass(frozen=True)
class Trained:
    model: bytes
    """Its last output is the classes' probabilities, as a tensor."""
    library: str
    predict: Predictor
    """By the library's quickest call."""
    compiled: dict[str, Callable[[], Predictor]] = field(default_factory=dict)
    """The compilers for it, by their packages."""


def _from_scikit_learn(estimator: Any, x: np.ndarray, y: np.ndarray) -> Trained:
    model = require("skl2onnx", "a tree case").to_onnx(estimator.fit(x, y), x[:1], options={"zipmap": False})
    return Trained(model.SerializeToString(), "scikit-learn", estimator.predict_proba)


def _forest(x: np.ndarray, y: np.ndarray, threads: int, depth: int | None) -> Trained:
    forest = require("sklearn.ensemble", "a forest").RandomForestClassifier
    return _from_scikit_learn(forest(100, max_depth=depth, n_jobs=threads, random_state=0), x, y)


def _boosting(x: np.ndarray, y: np.ndarray, threads: int) -> Trained:
    boosting = require("sklearn.ensemble", "boosting").GradientBoostingClassifier
    return _from_scikit_learn(boosting(n_estimators=300, max_features="sqrt", random_state=0), x, y)


def _declared_input() -> list[tuple[str, Any]]:
    types = require("onnxmltools.convert.common.data_types", "a tree case")
    return [("X", types.FloatTensorType([None, _FEATURES]))]


def _xgboost(x: np.ndarray, y: np.ndarray, threads: int) -> Trained:
    estimator = require("xgboost", "XGBoost").XGBClassifier(n_estimators=300, n_jobs=threads).fit(x, y)
    model = require("onnxmltools", "XGBoost").convert_xgboost(estimator, initial_types=_declared_input())
    return Trained(model.SerializeToString(), "xgboost", estimator.get_booster().inplace_predict)


def _lleaves(booster: Any, threads: int) -> Predictor:
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(path := str(Path(folder, "model.txt")))
        compiled = require("lleaves", "a compiled model").Model(model_file=path)
        compiled.compile()
    # Its threads are Python's, which only a large batch pays for.
    return lambda rows: compiled.predict(rows, n_jobs=threads if len(rows) > 1000 else 1)


def _lightgbm(x: np.ndarray, y: np.ndarray, threads: int) -> Trained:
    estimator = require("lightgbm", "LightGBM").LGBMClassifier(n_estimators=300, n_jobs=threads, verbose=-1)
    booster = estimator.fit(x, y).booster_
    convert = require("onnxmltools", "LightGBM").convert_lightgbm
    return Trained(
        convert(estimator, initial_types=_declared_input(), zipmap=False).SerializeToString(),
        "lightgbm",
        partial(booster.predict, num_threads=threads),
        {"lleaves": partial(_lleaves, booster, threads)},
    )


TRAINERS: dict[str, Callable[[np.ndarray, np.ndarray, int], Trained]] = {
    "100 trees of depth 10": partial(_forest, depth=10),
    "100 trees of any depth": partial(_forest, depth=None),
    "scikit-learn boosting": _boosting,
    "XGBoost": _xgboost,
    "LightGBM": _lightgbm,
}


def train(name: str, threads: int) -> tuple[Trained, np.ndarray]:
    """The model, and rows that it has not seen."""
    make_data = require("sklearn.datasets", "a tree case").make_classification
    x, y = make_data(
        _TRAINING_ROWS + max(ROW_COUNTS), _FEATURES, n_informative=20, flip_y=0.05, random_state=0
    )
    x = x.astype(np.float32)
    return TRAINERS[name](x[:_TRAINING_ROWS], y[:_TRAINING_ROWS], threads), x[_TRAINING_ROWS:]


def measure(name: str, threads: int, rounds: int) -> Iterator[tuple[Result, dict[str, float]]]:
    """For each number of rows, the result and the times of the compiled peers that are installed."""
    trained, unseen = train(name, threads)
    ours, theirs = opweave.Session(trained.model, threads), onnxruntime_session(trained.model, threads)
    compiled = {key: make() for key, make in trained.compiled.items() if importlib.util.find_spec(key)}
    for count in ROW_COUNTS:
        rows = unseen[:count]
        calls = [partial(session.run, None, {"X": rows}) for session in (ours, theirs)]
        if not np.allclose(calls[0]()[-1], calls[1]()[-1], atol=1e-5):
            raise opweave.Error(f"onnxruntime disagrees with opweave on {name}")
        calls += [partial(predict, rows) for predict in (trained.predict, *compiled.values())]
        time, runtime, library, *others = race(calls, rounds)
        peers = {"onnxruntime": runtime, trained.library: library}
        yield (
            Result("trees", name, "float32", f"[{count},{_FEATURES}]", count, time, peers),
            dict(zip(compiled, others, strict=True)),
        )
