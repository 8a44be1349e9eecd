"""Reads the keys that let a model write an operator in other ways."""

from ..load.source import Source
from ..model import NodeForms, Signature


def read_node_forms(source: Source, signature: Signature) -> NodeForms:
    if not source.is_intact("older_opsets") or not source.is_intact("shared_inputs"):
        return NodeForms()
    forms = NodeForms(
        older_since=source.get("older_opsets", "since"),
        older_ignored_attributes=tuple(source.get("older_opsets", "ignored_attributes", default=())),
        older_broadcast=source.get("older_opsets", "broadcast"),
        shared_inputs=source.get("shared_inputs"),
    )
    if forms.older_since is not None and forms.older_since >= signature.since:
        source.error(
            ("older_opsets", "since"), f"this must be earlier than 'since', which is {signature.since}"
        )
    if forms.older_broadcast and len(signature.inputs) != 2:
        source.error(("older_opsets", "broadcast"), "only an operator with two inputs can broadcast so")
    if forms.shared_inputs is not None and forms.shared_inputs >= len(signature.inputs):
        source.error(("shared_inputs",), f"this must leave some of the {len(signature.inputs)} inputs")
    return forms
