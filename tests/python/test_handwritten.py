"""The specs of handwritten operators, and the template names through which stored specs reach them."""

import shutil

import onnx.helper
import pytest
import yaml

import opweave
from helpers import ROOT, parse_model
from opweave_codegen.check.catalogue import builtin_catalogue
from opweave_codegen.check.template import routine_named
from ort_helpers import ort_session

TEMPLATES = (ROOT / "tests/compatibility/templates.txt").read_text().split()
ADAPTERS = {name: entry["runs"] for name in TEMPLATES if "runs" in (entry := routine_named(name) or {})}


def test_a_handwritten_operator_is_one_spec_and_one_source():
    specs = {item.routine.implementation for item in builtin_catalogue().operators() if item.is_handwritten}
    sources = {f"{path.parent.name}/{path.stem}" for path in ROOT.glob("runtime/opweave/ops/*/*.cc")}
    assert specs == {name for name in sources if not name.startswith("common/")}


def test_the_manual_shows_a_real_operator():
    page = (ROOT / "docs/handwritten.md").read_text()
    for path in ("specs/copy/trilu.yaml", "runtime/opweave/ops/copy/trilu.cc"):
        assert f"\n{(ROOT / path).read_text()}```" in page


def test_every_released_template_is_still_known(cli, tmp_path):
    for name in TEMPLATES:
        (tmp_path / f"{name}.yaml").write_text(
            f"{{name: {name}, domain: mine, inputs: {{x: bool}}, outputs: {{y: bool}}, template: {name}}}"
        )
    (tmp_path / "typo.yaml").write_text((tmp_path / "pad.yaml").read_text().replace("pad", "pads"))
    assert cli("check", tmp_path)[2].count("unknown template") == 1


def test_an_operator_reads_no_attribute_that_its_adapter_lacks():
    for name, implementation in ADAPTERS.items():
        attributes = builtin_catalogue().built_in(implementation).signature.attributes
        read = [(item.name, list(item.choices) or item.kind) for item in attributes]
        assert read == list(routine_named(name).get("attributes", {}).items())


def as_users_spec(template):
    """The built-in spec as a user would have copied it, with only what a library can take; or None."""
    spec = yaml.safe_load((ROOT / f"specs/{ADAPTERS[template]}.yaml").read_text())
    operands = [
        item for item in (*spec["inputs"].values(), *spec["outputs"].values()) if isinstance(item, dict)
    ]
    if (
        any("kind" in item or item["type"] == "string" for item in operands)
        or any(isinstance(item, dict) for item in spec["outputs"].values())
        or any(isinstance(kind, str) and kind not in ("T", "int64") for kind in spec["outputs"].values())
    ):
        return None
    for key in ("handwritten", "traits", "prepacks", "types_since", "other_domains", "older_opsets"):
        spec.pop(key, None)
    for item in operands:
        item.pop("attribute", None)
    for name, types in spec["types"].items():
        spec["types"][name] = ["numbers", "bool"] if types == ["any"] else [t for t in types if t != "string"]
    examples = zip(spec["examples"], builtin_catalogue().built_in(ADAPTERS[template]).examples, strict=True)
    spec["examples"] = [text for text, read in examples if "string" not in read.variant.binding.values()]
    return spec | {"name": f"My_{template}", "domain": "mine", "template": template}


def test_a_users_spec_runs_through_an_adapter(cli, tmp_path):
    specs = {name: spec for name in ADAPTERS if (spec := as_users_spec(name))}
    assert len(specs) > 20 and {"gather", "pad", "affine_product"} <= specs.keys()
    for name, spec in specs.items():
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    status, output, errors = cli("build", tmp_path, "-o", tmp_path / "lib.so")
    assert (status, errors) == (0, "")
    assert f"checked {sum(len(spec['examples']) for spec in specs.values())} examples" in output


def write_stored_movement_specs(folder):
    """The specs of specs/movement as their first release had them, with the attributes in another order."""
    examples = 0
    for path in sorted(ROOT.glob("specs/movement/*.yaml")):
        spec = yaml.safe_load(path.read_text())
        spec["template"] = spec.pop("tuning")["group"]
        for key in ("handwritten", "traits", "sample", "rows", "compute"):
            spec.pop(key, None)
        if "attributes" in spec:
            spec["attributes"] = dict(reversed(spec["attributes"].items()))
            spec["attributes"].get("reduction", {}).get("choices", []).reverse()
        del spec["other_domains"]
        spec |= {"name": f"My{spec['name']}", "domain": "mine"}
        (folder / path.name).write_text(yaml.safe_dump(spec, sort_keys=False))
        examples += len(spec["examples"])
    return examples


NEEDS_NVCC = [pytest.mark.exhaustive, pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")]


@pytest.mark.parametrize("flags", [[], pytest.param(["--cuda"], marks=NEEDS_NVCC)])
def test_a_users_spec_runs_through_a_template_that_moves_data(cli, tmp_path, flags):
    examples = write_stored_movement_specs(tmp_path)
    status, output, errors = cli("build", tmp_path, *flags, "-o", tmp_path / "lib.so")
    assert (status, errors) == (0, "") and f"checked {examples} examples" in output


def test_stored_tuning_profiles_of_the_movement_operators_keep_their_names():
    profiles = {
        item.name: item.tuning.profile
        for item in builtin_catalogue().operators()
        if item.family == "movement"
    }
    assert profiles == {
        "MaskedScatterNDOfShape": "scatter_into_zeros",
        "Rotary": "swap_halves",
        "ScatterNDOfShape": "scatter_into_zeros",
        "Transpose2DCastFP16": "transpose_cast",
        "Transpose2DCastFP32": "transpose_cast",
        "TriMatrix": "fill_triangles",
    }


def test_onnx_runtime_infers_the_shape_of_a_users_routine_from_its_attributes(cli, tmp_path):
    (tmp_path / "flat.yaml").write_text(yaml.safe_dump(as_users_spec("flatten"), sort_keys=False))
    assert cli("build", tmp_path, "-o", tmp_path / "lib.so")[0] == 0
    model = parse_model("(float[N, 1, 3, 4] x) => (float y) { y = mine.My_flatten<axis = 2>(x) }")
    model.opset_import.append(onnx.helper.make_opsetid("mine", 1))
    model.graph.output[0].CopyFrom(onnx.helper.make_empty_tensor_value_info("y"))
    assert ort_session(model, tmp_path / "lib.so").get_outputs()[0].shape == ["N", 12]


def test_a_users_attention_may_have_fewer_outputs_than_the_built_in_one(cli, tmp_path):
    spec = yaml.safe_load((ROOT / "specs/attention/attention.yaml").read_text())
    del spec["handwritten"], spec["traits"]
    spec |= {"name": "Mine", "domain": "mine", "template": "masked_attention", "outputs": {"y": "T"}}
    for example in spec["examples"]:
        example["outputs"] = {"y": example["outputs"]["y"]}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    status, output, errors = cli("build", tmp_path, "-o", tmp_path / "lib.so")
    assert (status, errors) == (0, "") and "checked 2 examples" in output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reads_strides", "reads_stride", "did you mean 'reads_strides'?"),
        ("prepacks: b", "prepacks: w", "unknown input 'w'"),
        ("prepacks: b", "compute: y = a", "a handwritten operator has no 'compute'"),
        ("handwritten: true", "template: matrix_product", "only a handwritten operator has 'traits'"),
    ],
)
def test_a_mistake_in_a_handwritten_spec_is_named(cli, tmp_path, old, new, message):
    (tmp_path / "op.yaml").write_text((ROOT / "specs/matrix/mat_mul.yaml").read_text().replace(old, new))
    status, _, errors = cli("check", tmp_path)
    assert status == 1 and message in errors


def test_a_sample_without_an_example_must_give_its_required_attributes(cli, tmp_path):
    spec = (ROOT / "specs/copy/concat.yaml").read_text().partition("examples:")[0]
    (tmp_path / "op.yaml").write_text(spec)
    assert "the sample needs 'axis' in 'sample_attributes'" in cli("check", tmp_path)[2]
    (tmp_path / "op.yaml").write_text(spec + "sample_attributes: {axis: 1}")
    assert "the sample needs" not in cli("check", tmp_path)[2]


def test_a_library_cannot_have_a_handwritten_operator(cli, tmp_path):
    status, _, errors = cli("build", ROOT / "specs/matrix/mat_mul.yaml", "-o", tmp_path / "lib.so")
    assert status == 1 and "only a built-in operator can be handwritten" in errors


DESCRIBE = (ROOT / "tests/specs/handwritten/describe.yaml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.5, 2]", "0.5", "scales must be a list, not 0.5"),
        ("[0.5, 2]", "[0.5, x]", "each of scales must be a number"),
        ("sizes: [3]", "sizes: [3.5]", "each of sizes must be a whole number, not 3.5"),
        ("mode: m", "mode: 1", "mode must be text, not 1; put it in quotes"),
        ("{uint8: [[1, 2]]}", "[1, 2]", "table must be a type and its values"),
        ("{uint8: [[1, 2]]}", "{uint8: [[1, 256]]}", "256 is not a value of type uint8"),
        ("{uint8: [[1, 2]]}", "{uint8: [[1, 2], [3]]}", "[1, 2] is not a value of type uint8"),
        ("{uint8: [[1, 2]]}", "{unit8: 1}", "did you mean 'uint8'?"),
        ("tensor, default: []", "tensor, default: {int8: 1}", "the only default of a tensor is []"),
        ("{type: ints}", "{type: ints, other_names: [dims]}", "has no 'other_names'"),
    ],
)
def test_a_mistake_in_a_list_a_string_or_a_tensor_is_named(cli, tmp_path, old, new, message):
    (tmp_path / "op.yaml").write_text(DESCRIBE.replace(old, new))
    status, _, errors = cli("check", tmp_path)
    assert status == 1 and message in errors


@pytest.mark.parametrize(("kind", "advice"), [("ints", "make it an input"), ("string", "give it 'choices'")])
def test_a_formula_cannot_read_a_list_or_a_free_string(cli, tmp_path, kind, advice):
    spec = {"name": "Mine", "domain": "mine", "inputs": {"x": "float32"}, "outputs": {"y": "float32"}}
    spec |= {"attributes": {"a": {"type": kind}}, "compute": "y = x + a"}
    (tmp_path / "op.yaml").write_text(yaml.safe_dump(spec))
    assert f"a formula cannot read the {kind} attribute a; {advice}" in cli("check", tmp_path)[2]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"attributes": {"names": {"type": "strings"}}}, "its attribute names is of type strings"),
        ({"attributes": {"table": {"type": "tensor"}}}, "its attribute table is of type tensor"),
    ],
)
def test_a_library_refuses_by_name_what_its_format_cannot_hold(cli, tmp_path, change, reason):
    spec = {"name": "Mine", "domain": "mine", "inputs": {"x": "float32"}, "outputs": {"y": "float32"}}
    spec |= {"body": {"header": "mine.h", "function": "Mine"}, **change}
    (tmp_path / "mine.h").touch()
    (tmp_path / "op.yaml").write_text(yaml.safe_dump(spec))
    assert cli("check", tmp_path)[0] == 0
    status, _, errors = cli("build", tmp_path, "-o", tmp_path / "lib.so")
    assert status == 1 and "Mine cannot be in an operator library" in errors and reason in errors


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ([1, 2], "a list of ints"),
        ((1, 2.5), "a list of floats"),
        (["a"], "a list of strings"),
        ([1, "a"], "a value of another kind"),
        ([[1]], "a value of another kind"),
    ],
)
def test_a_list_has_the_kind_of_its_items(value, kind):
    with pytest.raises(opweave.Error, match=f"'axis' must be an int, not {kind}"):
        opweave.ops.Flatten([1], axis=value)
