import codecs
import re

import pytest

from helpers import ROOT

SOFT_CAP = (ROOT / "examples/soft_cap.yaml").read_text()
FORMULA = "y = limit * tanh(x / limit)"


@pytest.fixture
def check(cli, tmp_path, monkeypatch):
    """Checks a spec, and returns its messages without the file's name."""
    monkeypatch.chdir(tmp_path)

    def run(text):
        (tmp_path / "op.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        status, _, errors = cli("check", "op.yaml")
        assert status == ("error" in errors)
        return [line.removeprefix("op.yaml:") for line in errors.splitlines()]

    return run


@pytest.mark.parametrize("path", ["specs", "examples/soft_cap.yaml"])
def test_the_example_and_the_built_in_specs_are_clean(cli, path):
    status, _, errors = cli("check", ROOT / path)
    assert (status, errors) == (0, "")


def test_an_example_may_underflow_by_any_exponent(check):
    spec = (
        "{name: Same, domain: mine, inputs: {x: float32}, outputs: {y: float32}, compute: y = x, examples: "
    )
    assert check(spec + "[{inputs: {x: [0]}, outputs: {y: [1.0e-99999999999999999999]}}]}") == []


SHORT_ATTRIBUTES = """name: Short
domain: mine
inputs: {x: float32}
outputs: {y: float32}
attributes: {eps: 1e-6, n: 2, negate: true, beta: 0.9}
compute: y = where(negate, -x, x) * n + eps * beta
examples:
  - {inputs: {x: [1]}, outputs: {y: [-1.9999991]}}
  - {attributes: {eps: 1, n: 3, negate: false}, inputs: {x: [1]}, outputs: {y: [3.9]}}
"""


def test_a_value_alone_is_short_for_an_attribute_with_that_default(check):
    assert check(SHORT_ATTRIBUTES) == []
    assert "n must be a whole number, not 2.5" in check(SHORT_ATTRIBUTES.replace("n: 3", "n: 2.5"))[0]
    assert check(SHORT_ATTRIBUTES.replace("1e-6", "1e60"))[0].startswith(
        "5:19: error: eps must be a number in"
    )
    assert check(SHORT_ATTRIBUTES.replace("1e-6", "small"))[0].startswith(
        "5:19: error: 'eps' must be a mapping or"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tanh(", "tanhh(", "10:22: error: unknown function 'tanhh'; did you mean 'tanh'?"),
        ("/ limit", "/ limt", "10:31: error: unknown name 'limt'; did you mean 'limit'?"),
        ("compute:", "compte:", "10:1: error: unknown key 'compte'; did you mean 'compute'?"),
        ("default:", "defualt:", "9:24: error: unknown key 'defualt'; did you mean 'default'?"),
        (
            "since: 1",
            "since: 1\nsince: 2",
            "4:1: error: repeated key 'since'; remove it or the one on line 3",
        ),
        ("since: 1", "since: one", "3:8: error: 'since' must be a whole number, not 'one'"),
        ("domain: com.example\n", "", "1:1: error: a spec needs the key 'domain'"),
        ("SoftCap", "Soft Cap", "1:7: error: 'Soft Cap' is not a valid name; start with a letter"),
        ("SoftCap", "Tensor", "1:7: error: 'Tensor' cannot be the name of a C++ class"),
        ("[float32,", "[float,", "5:13: error: unknown type 'float'; did you mean 'float32'?"),
        ("[float32,", "[Float32,", "5:13: error: unknown type 'Float32'; did you mean 'float32'?"),
        ("[float32,", "[complex64,", "5:13: error: type 'complex64' is not supported yet"),
        ("{x: T}", "{x: t}", "6:13: error: unknown type 't'; did you mean 'T'?"),
        ("{y: T}", "{y: bool}", "10:14: error: output y must be bool, not T; compare it"),
        ("[float32,", "[int8,", "10:31: error: the float attribute limit cannot become T, which can be int8"),
        ("30.0", "wide", "9:33: error: limit must be a number in the range of float32, not 'wide'"),
        ("type: float,", "type: flaot,", "9:17: error: unknown 'type' value 'flaot'; did you mean 'float'?"),
        (FORMULA, "y = x & limit", "10:14: error: '&' does not take T, which can be float32"),
        (
            FORMULA,
            "y = x * (x > limit)",
            "10:14: error: '*' cannot mix T and bool; turn the bool into a number",
        ),
        (FORMULA, "y = where(x, x, limit)", "10:14: error: the condition must be bool, not T"),
        (FORMULA, "y = tanh(x, limit)", "10:14: error: tanh takes 1 argument, not 2"),
        (FORMULA, "y = limit", "10:14: error: output y depends on no input"),
        (FORMULA, "z = x", "10:10: error: the formula never assigns the output y; it assigns z"),
        (FORMULA, "x = 1; y = x", "10:10: error: x is an input or an attribute"),
        (FORMULA, "y = (x", "10:14: error: cannot parse the formula: '(' was never closed"),
        (FORMULA, "y = x.real", "10:14: error: 'x.real' is not allowed"),
        (FORMULA, "y = SoftCap(x)", "10:14: error: specs cannot be recursive: SoftCap calls SoftCap"),
        (FORMULA, "y = AddMul(x, x, x, transposeMiddle=1)", "10:14: error: a formula cannot call AddMul"),
        (FORMULA, "y = BitwiseNot(x)", "10:14: error: BitwiseNot does not take float32"),
        (FORMULA, "{float32: y = x}", "10:1: error: there is no formula for float16, bfloat16"),
        (FORMULA, "y = " + "-" * 150 + "x", "10:115: error: the expression is nested over 100 deep"),
        (
            "[0, 30]",
            "[0, 31]",
            "12:47: error: the example contradicts the formula, which gives y[1] = 30, not 31",
        ),
        ("[0, 30]", "[0]", "12:43: error: the formula gives y the shape [2], not [1]"),
        ("[0, 1000]", "[0, many]", "12:22: error: 'many' is not a value of type float32"),
        ("[0, 1000]", "[0, [1]]", "12:22: error: this row has shape [1], but the first has []"),
        ("{x: [0", "{X: [0", "12:15: error: unknown input 'X'; did you mean 'x'?"),
        ("  limit:", "\tlimit:", "9:1: error: invalid YAML"),
        (
            "since: 1",
            "tuning: {parameters: {task_bytes: {default: 9, min: 64}}}",
            "3:35: error: the default of",
        ),
        ("{x: T}", "{x: T, lambda: T}", "6:16: error: 'lambda' is a keyword"),
        ("SoftCap", "class", "1:7: error: 'class' is a Python keyword"),
        *(("SoftCap", name, f"1:7: error: '{name}' cannot be the name") for name in ("new", "M_PI", "EDOM")),
        ("  limit:", "  outputs: {type: int, default: 1}\n  limit:", "9:3: error: 'outputs' is how Python"),
        ("doc: Sq", 'doc: "\\UFFFFFFFF" #', "4:9: error: invalid YAML: this number is out of range"),
        ("[0, 1000]", "[" * 35 + "]" * 35, "12:46: error: the spec is nested over 32 deep"),
    ],
)
def test_a_mistake_gives_a_located_message(check, old, new, message):
    lines = check(SOFT_CAP.replace(old, new, 1))
    assert lines[0].startswith(message)
    assert [line for line in lines[1:] if not line.startswith("12:")] == []


@pytest.mark.parametrize(
    ("spec", "old", "new", "message"),
    [
        ("reduce_sum", "fold: sum", "fold: summ", "unknown 'fold' value 'summ'; did you mean 'sum'?"),
        ("reduce_mean", "fold: sum", "fold: mean", "the fold mean takes no 'result'"),
        (
            "reduce_mean",
            "y = total",
            "y = totl",
            "unknown name 'totl'; did you mean 'total'?",
        ),
        ("reduce_mean", "template: reduce", "template: reduc", "unknown template 'reduc'"),
        ("reduce_mean", "axes: {type: int64", "axes: {type: float32", "reduce needs int32 or int64 here"),
        ("reduce_mean", "sample: {data:", "sample: {date:", "a sample needs the dimension n"),
        ("reduce_mean", "  keepdims:", "  keep:", "reduce needs these attributes first"),
        ("log_softmax_1", "[logarithm", "[logaritm", "unknown option of softmax 'logaritm'"),
        ("log_softmax_1", "float16]", "float16, int32]", "softmax does not take int32"),
        ("log_softmax_1", "{input: T}", "{input: T, other: T}", "softmax takes 1 input"),
        ("cast", ", sets: U", "", "no input has the type U; name one type, or add an attribute"),
        ("cast", "cast(x, U)", "cast(x, V)", "unknown type 'V'"),
        ("softmax", "output: T}", "output: {type: T, kind: sequence}}", "softmax needs 'kind: tensor' here"),
        ("sum", "default: -0.0", "default: none", "the default must be a number, not 'none'"),
        (
            "sum",
            "first: T",
            "first: {type: T, variadic: true}",
            "only the last of the inputs can be variadic",
        ),
    ],
)
def test_a_mistake_in_a_routine_a_cast_or_a_fold_gives_a_located_message(check, spec, old, new, message):
    path, *_ = (
        *(ROOT / "tests/compatibility/template_specs").glob(f"{spec}.yaml"),
        *ROOT.glob(f"specs/*/{spec}.yaml"),
    )
    lines = check(path.read_text().replace("name: ", "name: My", 1).replace(old, new, 1))
    assert re.match(rf"\d+:\d+: error: {re.escape(message)}", lines[0])


def test_every_mistake_is_reported_at_once(check):
    text = (
        SOFT_CAP.replace("doc: Sq", "docs: Sq")
        .replace("bfloat16", "bflaot16")
        .replace("since: 1", "since: 0")
    )
    text = text.replace(FORMULA, "|  # y\n  é = tanhh(z) + x\n\n  y = é * lmit + (x | x)").replace(
        "{y: [", "{w: ["
    )
    places = [line.split(": ")[0] for line in check(text)]
    assert places == ["3:8", "4:1", "5:31", "11:7", "11:13", "13:11", "13:19", "15:40"]


@pytest.mark.parametrize(
    "style", ['"y = 2 *\n  tanhh(x)"', "'y =  tanhh(x)'", ">-\n    y = 2 *\n    tanhh(x)"]
)
def test_a_column_points_into_any_style_of_string(check, style):
    text = SOFT_CAP.replace(FORMULA, style)
    line, column = map(int, check(text)[0].split(":")[:2])
    assert text.splitlines()[line - 1][column - 1 :].startswith("tanhh")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("swap_halves", "swap_halfs", "unknown template 'swap_halfs'; did you mean 'swap_halves'?"),
        ("host: true, ", "", "swap_halves needs 'host: true' here"),
        ("[float32, ", "[float64, ", "swap_halves needs float32 or float16 or bfloat16 here"),
        ("cuda: true", "compute: y = x", "a spec with a template has no 'compute'"),
        ("codes: [1, 2]", "codes: [1]", "there must be one code for each choice"),
    ],
)
def test_a_spec_is_held_to_its_template(check, old, new, message):
    stored = ROOT / "tests/compatibility/template_specs/rotary.yaml"
    assert message in check(stored.read_text().replace(old, new))[0]


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("cast(x / 255.0, float32)", [23]),
        ("cast(x * (1.0 / 4.0), float32)", [24, 30]),
        ("cast(x ** 2.0, float32)", [24]),
        ("cast(x, float32) / 255.0", []),
        ("cast(x / 255, float32)", []),
        ("cast(where(x > 3.0, x, 0.0), float32)", []),
    ],
)
def test_a_decimal_that_makes_integer_arithmetic_is_a_warning(check, formula, columns):
    lines = check(
        f"name: A\ndomain: a\ninputs: {{x: uint8}}\noutputs: {{y: float32}}\ncompute: y = {formula}"
    )
    pattern = r"5:(\d+): warning: [\d.]+ becomes uint8, so this is integer arithmetic"
    assert [int(re.match(pattern, line)[1]) for line in lines] == columns


def test_an_unused_attribute_is_a_warning(check):
    assert check(SOFT_CAP.replace(FORMULA, "y = min(x, 30)")) == [
        "9:3: warning: the formula never uses limit"
    ]


@pytest.mark.parametrize(
    ("written", "agrees"), [("0.9996298", True), ("0.9996", True), ("0.9997", False), ("1", False)]
)
def test_an_example_is_held_to_the_digits_that_it_gives(check, written, agrees):
    assert (check(SOFT_CAP.replace("[0, 1000]", "1").replace("[0, 30]", written)) == []) == agrees


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"[1]",
        b"a: &a [*a]",
        b"\x00\x01",
        "name: é".encode("latin-1"),
        "a: 1".encode("utf-16"),
        b"[" * 5000,
    ],
)
def test_a_file_that_is_no_spec_gets_a_located_message(check, text):
    assert re.match(r"\d+:\d+: error: ", check(text)[0])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (": ", ":\N{NO-BREAK SPACE}", "line 1 has a no-break space"),
        ("smoothly ", "smoothly\N{LINE SEPARATOR}", "line 4 has a line separator"),
        ("30.0", "30,5", "a decimal point is '.', not ','"),
    ],
)
def test_a_slip_of_the_keyboard_is_named(check, old, new, cause):
    assert cause in check(SOFT_CAP.replace(old, new, 1))[0]


@pytest.mark.parametrize(("leaf", "depth"), [("1", 12), ("x" * 100_000, 5)], ids=["values", "text"])
def test_an_alias_bomb_is_refused(check, leaf, depth):
    levels = [f"k{level}: &k{level} [{', '.join([f'*k{level - 1}'] * 9)}]" for level in range(1, depth)]
    assert "error: with its aliases, the spec has over" in check("\n".join([f"k0: &k0 {leaf}", *levels]))[0]


def test_an_example_that_broadcasts_to_a_billion_elements_is_refused(check):
    inputs = f"{{a: {[1] * 1000}, b: {[[1]] * 1000}, c: {[[[1]]] * 1000}}}"
    spec = "name: Big\ndomain: a\ninputs: {a: int8, b: int8, c: int8}\noutputs: {y: int8}\n"
    spec += "compute: y = a + b + c\n"
    assert (
        "broadcast to 1000000000 elements"
        in check(f"{spec}examples: [{{inputs: {inputs}, outputs: {{y: 3}}}}]")[0]
    )


def test_a_windows_file_reports_the_same_places(check):
    broken = SOFT_CAP.replace("tanh(", "tanhh(").replace("SoftCap", "7")
    assert check(codecs.BOM_UTF8 + broken.replace("\n", "\r\n").encode()) == check(broken)


@pytest.mark.parametrize(
    ("domains", "message"),
    [
        (["a.b", "c\nother_domains: [a.b]"], "SoftCap is already defined"),
        (["a.b", "a_b"], "would both be called ABSoftCap in C++ and Python"),
        (["ai.onnx", '""'], "SoftCap is already defined"),
    ],
)
def test_specs_of_one_name_need_domains_that_can_be_told_apart(cli, tmp_path, domains, message):
    for name, domain in zip("ab", domains, strict=True):
        (tmp_path / f"{name}.yaml").write_text(SOFT_CAP.replace("com.example", domain))
    status, _, errors = cli("check", tmp_path)
    assert status == 1 and message in errors


def test_two_specs_cannot_share_a_name_and_an_opset(cli, tmp_path):
    for name in ("a.yaml", "b.yaml"):
        (tmp_path / name).write_text(SOFT_CAP)
    assert f"b.yaml:1:7: error: SoftCap is already defined in {tmp_path}/a.yaml" in cli("check", tmp_path)[2]


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        ("grad_x = grad_z", "11:20: error: unknown name 'grad_z'; did you mean 'grad_y'?"),
        ("slope = grad_y", "11:11: error: the gradient never assigns grad_x; write grad_x = 0 for none"),
        ("grad_x = x > 0", "11:20: error: grad_x must be T, not bool"),
        ("y = x; grad_x = y", "11:11: error: y is an input or an attribute; assign to a new name"),
    ],
)
def test_a_mistake_in_a_written_gradient_has_its_place(check, gradient, message):
    (found,) = check(SOFT_CAP.replace(FORMULA, f"{FORMULA}\ngradient: {gradient}"))
    assert found.startswith(message)


def test_a_gradient_needs_floats(check):
    spec = "name: Twice\ndomain: mine\ninputs: {x: int32}\noutputs: {y: int32}\ncompute: y = 2 * x\n"
    assert check(spec + "gradient: grad_x = 0\n") == [
        "6:1: error: a gradient needs a float input and a float output"
    ]
