"""Translations for `torch.onnx.export`."""

from collections.abc import Callable
from typing import Any

from ._operator import Operator, registered

# The oldest opset in which the formulas' functions are valid.
_OPSET_OF_FUNCTIONS = 18


def onnx_translations(*, with_functions: bool = False) -> dict[Any, Callable[..., Any]]:
    """The `custom_translation_table` for the operators that exist so far. Each call becomes one node.

    `with_functions` gives each formula as an ONNX function of standard operators, so that the file needs no
    library. PyTorch's exporter inlines every function; `attach_functions` keeps the nodes.
    """
    from ._onnx_nodes import add_node

    def translation(operator: Operator) -> Callable[..., Any]:
        def translate(*arguments: Any, **attributes: Any) -> Any:
            return add_node(operator, operator.signature.flattened(arguments), attributes, with_functions)

        return translate

    return {operator.default: translation(operator) for operator in registered}


def attach_functions(program: Any) -> None:
    """Gives each node of a formula its function, in what `torch.onnx.export` returned. Save the program
    afterwards."""
    from ._onnx_nodes import OPERATOR_KEY, call_function

    model, operators = program.model, {str(operator.default): operator for operator in registered}
    for node in model.graph.all_nodes():
        if node.domain != "" and (operator := operators.get(node.metadata_props.get(OPERATOR_KEY))):
            function = call_function(operator, node)
            function.opset_imports[""] = model.opset_imports.setdefault("", _OPSET_OF_FUNCTIONS)
            model.functions[function.identifier()] = function
