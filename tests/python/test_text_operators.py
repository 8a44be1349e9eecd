"""The operators on strings, against Python and ONNX Runtime."""

import itertools

import numpy as np
import pytest

import opweave
from ml_helpers import assert_agrees_with_onnxruntime, ml_model
from opweave import ops


def random_texts(seed, shape, letters="ab ,é東"):
    random = np.random.default_rng(seed)
    texts = ["".join(random.choice(list(letters), random.integers(0, 12))) for _ in range(np.prod(shape))]
    return np.array(texts, object).reshape(shape)


@pytest.mark.parametrize("maxsplit", [-1, 0, 1, 3])
@pytest.mark.parametrize("delimiter", ["", ",", "aa", "é"])
def test_a_split_is_pythons(delimiter, maxsplit):
    texts = random_texts(0, 200, "ab ,é\t\n\x1c\u00a0\u3000")
    parts, counts = ops.StringSplit(texts, delimiter=delimiter, maxsplit=maxsplit)
    for text, own, count in zip(texts, parts.tolist(), counts, strict=True):
        assert own == text.split(delimiter or None, maxsplit) + [""] * (len(own) - count)


@pytest.mark.parametrize("mark", [0, 1])
@pytest.mark.parametrize(
    "settings",
    [
        {"tokenexp": "[aé東]+", "mincharnum": 2},
        {"tokenexp": "a|ab|b*", "mincharnum": 1},
        {"tokenexp": r"\b\w\w+\b", "mincharnum": 1},
        {"tokenexp": ".", "mincharnum": 1},
        {"tokenexp": "z", "mincharnum": 1},
        {"separators": [""], "mincharnum": 1},
        {"separators": [" +", ",", "^a"], "mincharnum": 2},
    ],
    ids=str,
)
def test_tokens_are_onnx_runtimes(settings, mark):
    texts = random_texts(1, (20, 3))
    model = ml_model(
        "Tokenizer", texts, opset=1, domain="com.microsoft", mark=mark, pad_value="#", **settings
    )
    assert_agrees_with_onnxruntime(model, {"x": texts})


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize(("shortest", "longest", "skips"), [(1, 1, 2), (1, 3, 0), (2, 3, 2), (1, 2, 50)])
def test_n_grams_are_counted_as_in_onnx_runtime(mode, shortest, longest, skips):
    random = np.random.default_rng(skips)
    grams = [[*itertools.product(range(3), repeat=length)][::2] for length in (1, 2, 3)]
    count = sum(map(len, grams))
    settings = {
        **{"min_gram_length": shortest, "max_gram_length": longest, "max_skip_count": skips, "mode": mode},
        **{"ngram_counts": [0, 2, 12], "ngram_indexes": random.permutation(count + 3)[:count].tolist()},
        "weights": random.random(count).tolist(),
    }
    pool, x = [token for own in grams for gram in own for token in gram], random.integers(0, 4, (5, 30))
    for tokens, listed in [
        (x, {"pool_int64s": pool}),
        (x[0].astype(str).astype(object), {"pool_strings": [*map(str, pool)]}),
    ]:
        model = ml_model("TfIdfVectorizer", tokens, opset=20, domain="", **settings, **listed)
        assert_agrees_with_onnxruntime(model, {"x": tokens})


def test_letter_case_needs_no_locale_of_the_system():
    def changed(text, action, **settings):
        return ops.StringNormalizer(np.array([text], object), case_change_action=action, **settings)[0]

    assert changed("Straße élan Ωμέγα ǆ", "UPPER", locale="xx_YY") == "STRAßE ÉLAN ΩΜΈΓΑ Ǆ"
    assert changed("ÉLAN İI Ⱥ", "LOWER") == "élan ii ⱥ"
    assert changed("İI", "LOWER", locale="tr_TR") == "i\u0131"
    assert changed("ÜBER", "NONE", stopwords=["über", "Über"]) == ""


def test_a_pattern_that_makes_other_engines_backtrack_takes_no_time():
    assert not ops.RegexFullMatch(np.array(["a" * 100_000], object), pattern="(a+)+b")[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.RegexFullMatch(["a"], pattern="(a"), r"regular expression '\(a': missing \)"),
        (lambda: ops.StringNormalizer([b"ab\xff"], case_change_action="LOWER"), "not UTF-8 at byte 2"),
        (
            lambda: ops.Tokenizer([b"\xc3"], mark=0, mincharnum=1, pad_value="", tokenexp="."),
            "not UTF-8 at byte 0",
        ),
        (lambda: ops.StringNormalizer([["a"], ["b"]]), r"must be \[n\] or \[1, n\]"),
        (lambda: ops.StringConcat(["a", "b"], ["a"] * 3), "cannot broadcast"),
    ],
)
def test_bad_text_is_refused(call, message):
    with pytest.raises(opweave.Error, match=message):
        call()
