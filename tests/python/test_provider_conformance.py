"""ONNX's node tests on the execution provider, with ONNX Runtime's CPU provider out of reach."""

import onnxruntime

from opweave import conformance
from ort_helpers import provider_session, quiet_options, run_in_any_type


class Hosted:
    """Runs a case's inputs."""

    def __init__(self, session):
        self.session = session

    def run(self, inputs):
        names = [value.name for value in self.session.get_inputs()]
        return run_in_any_type(self.session, dict(zip(names, inputs, strict=True)))


def outcome(case, on_provider, whole=True):
    """What went wrong, if anything."""
    model = case.model.SerializeToString()
    try:
        session = (
            provider_session(model, threads=1, whole=whole)
            if on_provider
            else onnxruntime.InferenceSession(
                model, quiet_options(1), ["CPUExecutionProvider"], enable_fallback=False
            )
        )
        return conformance.differences_on(Hosted(session), case)
    except Exception as error:
        return [str(error)]


def gives_a_container(case):
    """ONNX Runtime lets a provider make only tensors."""
    return not all(value.type.HasField("tensor_type") for value in case.model.graph.output)


def test_every_case_that_both_pass_alone_passes_on_the_provider(subtests):
    cases = [
        case
        for case in conformance.node_cases()
        if not (conformance.missing_from(case.model) or conformance.reason_to_set_aside(case))
    ]
    passed = 0
    for case in cases:
        problems = outcome(case, on_provider=True, whole=not gives_a_container(case))
        passed += not problems
        if problems and not outcome(case, on_provider=False):
            with subtests.test(case.name):
                assert problems == []
    assert passed >= 1904
