"""An operator's dispatch row, spelt in C++."""

from ..model import Attribute, AttributeSetting, Operator
from . import cpp_text

_KINDS = {"float": "kFloat", "int": "kInt", "bool": "kBool", "string": "kChoice"}


def attribute_value(attribute: Attribute, setting: AttributeSetting) -> str:
    if attribute.kind == "float":
        return f"{{.real = {cpp_text.real(float(setting), 'F')}}}"
    number = attribute.choices.index(str(setting)) if attribute.kind == "string" else int(setting)
    return f"{{.integer = {cpp_text.integer(number)}}}"


class Row:
    """The parts of an operator's OperatorRow."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.signature = operator.signature
        self.variants = operator.signature.variants

    @property
    def domains(self) -> list[str]:
        return [cpp_text.string(domain) for domain in self.operator.domains]

    @property
    def input_rows(self) -> list[str]:
        rows = []
        for operand in self.signature.inputs:
            flags = "".join(f", .{flag} = true" for flag in ("optional", "host") if getattr(operand, flag))
            rows.append(f'{{.name = "{operand.name}", .type = "{operand.type}"{flags}}}')
        return rows

    @property
    def output_rows(self) -> list[str]:
        rows = []
        for index, operand in enumerate(self.signature.outputs):
            behind = self.operator.inputs_behind(index)
            bits = "".join("01"[item.name in behind] for item in reversed(self.signature.inputs))
            rows.append(f'{{"{operand.name}", "{operand.type}", 0b{bits}}}')
        return rows

    @property
    def lists(self) -> dict[str, list[str]]:
        """The arrays that attribute rows point to, by their declarations."""
        arrays = {}
        for index, attribute in enumerate(self.signature.attributes):
            arrays[f"const char* kChoices{index}"] = [cpp_text.string(choice) for choice in attribute.choices]
            arrays[f"int64_t kCodes{index}"] = [cpp_text.integer(code) for code in attribute.codes]
            arrays[f"const char* kOtherNames{index}"] = [
                cpp_text.string(name) for name in attribute.other_names
            ]
        return {declaration: items for declaration, items in arrays.items() if items}

    @property
    def attribute_rows(self) -> list[str]:
        rows = []
        for index, attribute in enumerate(self.signature.attributes):
            fields = [f'.name = "{attribute.name}"', f".kind = AttributeKind::{_KINDS[attribute.kind]}"]
            if attribute.default is None:
                fields.append(".required = true")
            else:
                fields.append(f".default_value = {attribute_value(attribute, attribute.default)}")
            if attribute.choices:
                fields.append(f".choices = kChoices{index}")
            if attribute.ignore_case:
                fields.append(".ignore_case = true")
            if attribute.codes:
                fields.append(f".codes = kCodes{index}")
            if attribute.other_names:
                fields.append(f".other_names = kOtherNames{index}")
            rows.append(f"{{{', '.join(fields)}}}")
        return rows

    @property
    def variant_rows(self) -> list[str]:
        rows = []
        for variant in self.variants:
            types = ", ".join(cpp_text.type_code(variant.type_of(item)) for item in self.signature.operands)
            rows.append(f"{{{cpp_text.type_code(variant.main_type)}, {variant.since}, {{{types}}}}}")
        return rows

    @property
    def transpose_switch(self) -> int:
        names = [attribute.name for attribute in self.signature.attributes]
        transpose = self.operator.transpose
        return names.index(transpose.when) if transpose and transpose.when else -1
