"""The catalogue's pages, and every code sample of the README and the manual."""

import argparse
import re
import shlex
import sys

import ml_dtypes
import numpy as np
import onnx
import pytest
import yaml

import opweave
from helpers import ROOT, parse_model, run
from opweave.cli import main
from opweave_codegen.check.catalogue import builtin_catalogue
from opweave_codegen.diagnostics import Report
from opweave_codegen.emit.library import make_kernels
from opweave_codegen.gradient.operator import gradient_of
from opweave_codegen.load.structure import SCHEMA_FILE
from opweave_codegen.pages.command import catalogue_pages
from opweave_codegen.pages.mathematics import latex

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def manual_samples(language, on_a_gpu=False):
    pages = [page for page in PAGES if (page.name == "cuda.md") == on_a_gpu]
    return [sample for page in pages for sample in samples(page.read_text(), language)]


def test_formulas_are_typeset_as_mathematics():
    def typeset(name):
        operator = builtin_catalogue().operator(name)
        return latex(operator.formulas[0], [item.name for item in operator.signature.outputs])

    assert typeset("AddMul") == [r"y = \left(a + b\right) \cdot c"]
    assert typeset("Softsign") == [r"y = \frac{x}{1 + \left| x \right|}"]
    assert typeset("MulSub")[0] == r"\text{product} = a \cdot b"
    assert typeset("Neg") == ["y = -x"]


def test_a_page_shows_the_derived_gradient():
    def typeset(name):
        derived = gradient_of(builtin_catalogue().operator(name))
        return latex(derived.formulas[0], [item.name for item in derived.signature.outputs])

    assert typeset("Mul")[0] == r"\text{grad-a} = \sum_{\to a} \left(\text{grad-c} \cdot b\right)"
    assert typeset("Log") == [r"\text{grad-x} = \frac{\text{grad-y}}{x}"]
    pages = catalogue_pages(make_kernels(builtin_catalogue().operators(), Report()), is_built_in=True)
    assert "## Gradient\n\n<div" in pages["operator/Max.md"]
    assert "## Gradient\n\nNone." in pages["operator/MatMul.md"]


def test_each_page_s_python_gives_the_outputs_that_it_shows(subtests):
    pages = catalogue_pages(make_kernels(builtin_catalogue().operators(), Report()), is_built_in=True)
    assert {name[9:-3] for name in pages if "/" in name} == {
        item.unique_name for item in opweave.operators(shadowed=True) if "example" not in item.domains[0]
    }
    for name, page in pages.items():
        for example in "".join(samples(page, "python")).split("\n\n")[1:]:
            with subtests.test(name):
                scope = {"np": np, "ml_dtypes": ml_dtypes, "opweave": opweave}
                exec(example, scope)
                result = scope["result"]
                tensors = result if isinstance(result, tuple | list) else [result]
                for actual, shown in zip(tensors, re.findall(r"^# \w+: (.*)", example, re.M), strict=False):
                    expected = np.array(eval(shown, {"np": np}), object)
                    if "float" in actual.dtype.name:
                        expected = expected.astype(float)
                        np.testing.assert_allclose(actual.astype(float).ravel(), expected.ravel(), 2e-2, 1e-3)
                    else:
                        assert actual.ravel().tolist() == expected.ravel().tolist()


def test_a_user_s_spec_gets_a_page_on_which_text_stays_text(cli, tmp_path):
    spec = yaml.safe_load((ROOT / "examples/soft_cap.yaml").read_text())
    spec["doc"] = "<script>alert(1)</script> *not bold* {ref}`nowhere` | $x$\n# no heading"
    spec["attributes"]["mode"] = {"type": "string", "choices": ["a", "</math>```"], "default": "a"}
    spec["compute"] = 'y = where(mode == "</math>```", limit * tanh(x / limit), min(x, limit))'
    spec["examples"][0]["attributes"] = {"mode": "</math>```"}
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    assert cli("docs", tmp_path / "spec.yaml", "-o", tmp_path / "site")[0] == 0
    page = (tmp_path / "site/operator/SoftCap.html").read_text()
    assert "&lt;script&gt;alert(1)&lt;/script&gt; *not bold* {ref}`nowhere` | $x$ # no heading" in page
    assert page.count("<math") == page.count("</math>") == 3


# test_provider_in_tools.py runs these.
OF_TOOLS = re.compile("from (fastembed|optimum)")
PYTHON_SCOPE = """
import numpy as np, onnxruntime, opweave
x = np.ones(3, np.float32)
q = k = v = np.ones((1, 2, 4, 8), np.float32)
slopes = np.ones(2, np.float32)
"""


def test_the_python_samples_run(tmp_path):
    onnx.save(parse_model("(float[] x) => (float[] y) { y = Neg(x) }"), tmp_path / "model.onnx")
    (tmp_path / "new.yaml").write_text(samples((ROOT / "docs/getting-started.md").read_text(), "yaml")[0])
    assert main(["build", str(tmp_path / "new.yaml"), "-o", str(tmp_path / "libmine.so")]) == 0
    run(
        sys.executable,
        "-c",
        "\n".join(
            PYTHON_SCOPE + sample for sample in manual_samples("python") if not OF_TOOLS.search(sample)
        ),
        cwd=tmp_path,
    )
    for sample in manual_samples("python", on_a_gpu=True):
        compile(sample, "cuda.md", "exec")


CPP_PROGRAM = """#include <opweave/cuda.h>
#include <opweave/opweave.h>
using namespace opweave;
using namespace opweave::runtime;
inline void OnAGpu(cuda::Stream stream, void* device_pointer) {{ {} }}
int main() {{
  const KernelContext context;
  const Tensor q = Tensor::From<float>({{1, 1, 2, 1}}, {{1, 2}}), k = q, v = q;
  {}
}}"""


def test_the_cpp_samples_compile_and_those_for_the_cpu_run(tmp_path):
    def blocks(on_a_gpu):
        return "\n".join(
            f"{{\n{re.sub('#include.*', '', item)}}}" for item in manual_samples("cpp", on_a_gpu)
        )

    (tmp_path / "samples.cc").write_text(CPP_PROGRAM.format(blocks(True), blocks(False)))
    includes = [f"-I{ROOT / folder}" for folder in ("runtime", "generated", "cuda", "bindings/cpp")]
    names = (
        "libopweave_kernels",
        "libopweave_external",
        *(f"runtime/libopweave_{name}" for name in ("core", "routines", "base")),
    )
    libraries = [*(ROOT / f"build/{name}.a" for name in names), "-pthread"]
    libraries += [
        f"-l{name}" for name in ("cpuinfo", "re2", "utf8proc", "jpeg", "openjp2", "png", "tiff", "webp")
    ]
    run("c++", "-std=c++20", *includes, "samples.cc", *libraries, cwd=tmp_path)
    run(tmp_path / "a.out")


def test_the_yaml_samples_are_specs_or_parts_of_one(cli, tmp_path):
    keys = yaml.safe_load(SCHEMA_FILE.read_text())["properties"].keys()
    for sample in manual_samples("yaml"):
        assert yaml.safe_load(sample).keys() <= keys
        if sample.startswith("name:"):
            (tmp_path / "spec.yaml").write_text(sample)
            assert cli("check", tmp_path / "spec.yaml")[::2] == (0, "")


def test_the_commands_in_the_samples_are_understood(monkeypatch):
    class ParsedError(Exception):
        pass

    def parse_only(parser, words, parse=argparse.ArgumentParser.parse_args):
        parse(parser, words)
        raise ParsedError

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_only)
    lines = [
        shlex.split(line, comments=True) for sample in manual_samples("sh") for line in sample.splitlines()
    ]
    commands = [words[1:] for words in lines if words[0].endswith("opweave")]
    assert len(commands) > 10
    for words in commands:
        with pytest.raises(ParsedError):
            main(words)
    targets = {words[1] for words in lines if words[0] == "make"}
    assert targets <= set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M))
