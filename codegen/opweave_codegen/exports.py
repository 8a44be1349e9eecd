"""What can be in an operator library, whose hosts see it through a C table or through ONNX Runtime."""

from .model import NodeForms, Operator


def why_not_exported(operator: Operator) -> str | None:
    signature = operator.signature
    if any(domain in ("", "com.microsoft") or domain.startswith("ai.onnx.") for domain in operator.domains):
        return "its domain belongs to ONNX or ONNX Runtime; choose one of your own, such as com.example"
    if any("string" in operand.type.elements for operand in signature.operands):
        return "strings cannot cross a library's C interface; leave that type out"
    if any(operand.kind != "tensor" or operand.attribute for operand in signature.operands):
        return "its inputs and outputs must all be tensors that a node names"
    if operator.node_forms != NodeForms():
        return "only a built-in operator has 'older_opsets' or 'shared_inputs'"
    if any(item.kind == "modifier" for item in signature.attributes):
        return "it cannot take a modifier"
    for item in signature.attributes:
        if item.kind in ("strings", "tensor"):
            return f"its attribute {item.name} is of type {item.kind}, which a library cannot take"
    if any(
        operand.optional or operand.variadic or operand.type not in signature.varying_types
        for operand in signature.outputs
    ):
        return "the number and types of its outputs must be fixed"
    return None
