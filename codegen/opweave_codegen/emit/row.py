"""An operator row, spelt in C++."""

from collections.abc import Sequence

from ..model import EVERY_OPSET, Attribute, AttributeSetting, Operand, Operator, SampleInput
from . import arrays, cpp_text
from .declaration import struct_of

_KINDS = {
    "float": "kFloat",
    "int": "kInt",
    "bool": "kBool",
    "string": "kChoice",
    "type": "kType",
    "modifier": "kModifier",
    "ints": "kInts",
    "floats": "kFloats",
    "strings": "kStrings",
    "tensor": "kTensor",
}


def attribute_value(attribute: Attribute, setting: AttributeSetting) -> str:
    """For an attribute that is not an array."""
    assert isinstance(setting, float | int | str)
    if attribute.kind == "float":
        return f"{{.real = {cpp_text.real(float(setting), 'F')}}}"
    if attribute.kind == "modifier":
        return "{.modifier = nullptr}"
    if attribute.kind == "type":
        return f"{{.integer = {cpp_text.type_code(str(setting))}}}"
    number = attribute.choices.index(str(setting)) if attribute.kind == "string" else int(setting)
    return f"{{.integer = {cpp_text.integer(number)}}}"


class Row:
    """The parts of an operator's OperatorRow."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.signature = operator.signature
        self.variants = [*operator.signature.variants, *operator.signature.narrow_variants]

    @property
    def domains(self) -> list[str]:
        return [cpp_text.string(domain) for domain in self.operator.domains]

    def _operand_row(self, operand: Operand, depends_on: str | None = None) -> str:
        fields = [f'.name = "{operand.name}"', f'.type = "{operand.type}"']
        if depends_on:
            fields.append(f".depends_on = 0b{depends_on}")
        fields += [f".{flag} = true" for flag in ("optional", "host", "variadic") if getattr(operand, flag)]
        if operand.kind != "tensor":
            fields.append(f".kind = ValueKind::k{operand.kind.capitalize()}")
        if operand.type not in self.signature.varying_types:
            allowed = (*operand.type.elements, *self.signature.narrow_types.get(operand.type.name, ()))
            fields.append(f".allowed_types = TypeSet({', '.join(map(cpp_text.type_code, allowed))})")
        if operand.default is not None:
            fields.append(f".default_value = {cpp_text.real(operand.default)}")
        if operand.attribute is not None:
            before = "INT32_MAX" if operand.attribute_before == EVERY_OPSET else operand.attribute_before
            fields += [f'.attribute = "{operand.attribute}"', f".attribute_before = {before}"]
        return f"{{{', '.join(fields)}}}"

    @property
    def input_rows(self) -> list[str]:
        return [self._operand_row(operand) for operand in self.signature.inputs]

    @property
    def output_rows(self) -> list[str]:
        rows = []
        for index, operand in enumerate(self.signature.outputs):
            behind = self.operator.inputs_behind(index) if self.operator.is_elementwise else set()
            bits = "".join("01"[item.name in behind] for item in reversed(self.signature.inputs))
            rows.append(self._operand_row(operand, bits if behind else None))
        return rows

    @property
    def routine_fields(self) -> list[str]:
        routine = self.operator.routine
        assert routine is not None
        entries = f"opweave::ops::Entries<opweave::ops::{struct_of(routine.implementation or '')}>"
        fields = {
            f".run = {entries}::Run": bool(routine.implementation),
            f".infer = {entries}::Infer": bool(routine.implementation),
            f".infer = opweave::ops::{routine.infer}": bool(routine.infer),
            ".infer = opweave::rowwise::InferOutputs": routine.is_row_formula,
            f".infer = ::{routine.body and routine.body.infer}": bool(routine.body and routine.body.infer),
            f".prepare = {entries}::Prepare": routine.prepacked is not None,
            ".takes_strides = true": routine.takes_strides,
            ".is_random = true": routine.is_random,
            ".reads_only_shapes = true": routine.reads_only_shapes,
            ".gives_tiles = true": routine.gives_tiles,
            ".is_view = true": routine.is_view or routine.permutes or routine.reshapes,
            ".permutes = true": routine.permutes,
            ".reshapes = true": routine.reshapes,
            ".streams = true": routine.streams,
            ".has_channels_last_form = true": routine.has_channels_last_form,
            ".checks_at_load = true": routine.checks_at_load,
            ".works_by_rows = true": routine.is_row_formula,
            ".is_row_formula = true": routine.is_row_formula,
            ".programs = kPrograms": routine.is_row_formula,
            ".prepacked_inputs = kPrepacked": bool(routine.prepacked),
            ".sample = kSampleRows": bool(routine.sample),
            ".large_sample = kLargeSampleRows": bool(routine.large_sample),
            ".sample_attributes = kSampleAttributes": bool(self.operator.sample_attributes),
            ".twins = kTwins": bool(routine.twins),
        }
        return [field for field, applies in fields.items() if applies]

    @property
    def node_form_fields(self) -> list[str]:
        forms = self.operator.node_forms
        broadcast = cpp_text.camel_case(forms.older_broadcast or "")
        fields = {
            f".older_since = {forms.older_since}": forms.older_since,
            ".older_ignored_attributes = kOlderIgnored": forms.older_ignored_attributes,
            f".older_broadcast = OlderBroadcast::k{broadcast}": broadcast,
            f".shared_inputs = {forms.shared_inputs}": forms.shared_inputs,
        }
        return [field for field, applies in fields.items() if applies]

    def _sample_lists(self, title: str, samples: Sequence[SampleInput | None]) -> dict[str, list[str]]:
        lists: dict[str, list[str]] = {}
        rows = []
        for index, sample in enumerate(samples):
            fields = []
            if sample:
                parts = {
                    "shape": [cpp_text.integer(-1 if dim is None else dim) for dim in sample.shape],
                    "values": [
                        "SampleRow::kGrowing" if value is None else cpp_text.integer(value)
                        for value in sample.values
                    ],
                }
                names = {
                    part: f"k{title}{part.capitalize()}{index}" for part, numbers in parts.items() if numbers
                }
                lists |= {f"int64_t {name}": parts[part] for part, name in names.items()}
                fields = [".given = true", *(f".{part} = {name}" for part, name in names.items())]
                fields += [".holds_indices = true"] * sample.holds_indices
            rows.append(f"{{{', '.join(fields)}}}")
        return lists | {f"SampleRow k{title}Rows": rows}

    def _sample_attribute_lists(self) -> dict[str, list[str]]:
        lists: dict[str, list[str]] = {}
        rows = []
        for index, attribute in enumerate(self.signature.attributes):
            setting = self.operator.sample_attributes.get(attribute.name)
            if isinstance(setting, tuple):
                lists[f"{arrays.ITEM_TYPES[attribute.kind]} kSampled{index}"] = arrays.items(setting)
                rows.append(f"{{.position = {index}, .array = ArrayOf(kSampled{index})}}")
            elif setting is not None:
                rows.append(f"{{{index}, {attribute_value(attribute, setting)}}}")
        return lists | {"SampleAttribute kSampleAttributes": rows}

    @property
    def lists(self) -> dict[str, list[str]]:
        """The arrays that the row and its parts point to, by their declarations."""
        lists = {}
        if routine := self.operator.routine:
            lists = self._sample_lists("Sample", routine.sample) | self._sample_lists(
                "LargeSample", routine.large_sample
            )
            lists |= self._sample_attribute_lists()
            if routine.is_row_formula:
                numbers = (
                    self.operator.formulas.index(self.operator.formula_for(item)) for item in self.variants
                )
                lists["const Program* kPrograms"] = [f"&kProgram{number + 1}" for number in numbers]
            lists["int32_t kTwins"] = list(map(str, routine.twins))
            lists["size_t kPrepacked"] = [str(position) for position in routine.prepacked or ()]
        lists["const char* kIgnored"] = [cpp_text.string(name) for name in self.operator.ignored_attributes]
        lists["const char* kOlderIgnored"] = [
            cpp_text.string(name) for name in self.operator.node_forms.older_ignored_attributes
        ]
        for index, attribute in enumerate(self.signature.attributes):
            lists[f"const char* kChoices{index}"] = [cpp_text.string(choice) for choice in attribute.choices]
            lists[f"int64_t kCodes{index}"] = [cpp_text.integer(code) for code in attribute.codes]
            lists[f"const char* kOtherNames{index}"] = [
                cpp_text.string(name) for name in attribute.other_names
            ]
            if isinstance(attribute.default, tuple) and attribute.default:
                lists[f"{arrays.ITEM_TYPES[attribute.kind]} kDefault{index}"] = arrays.items(
                    attribute.default
                )
        return {declaration: items for declaration, items in lists.items() if items}

    @property
    def attribute_rows(self) -> list[str]:
        rows = []
        for index, attribute in enumerate(self.signature.attributes):
            kind = "kText" if attribute.kind == "string" and attribute.is_array else _KINDS[attribute.kind]
            fields = [f'.name = "{attribute.name}"', f".kind = AttributeKind::{kind}"]
            if attribute.default is None:
                fields.append(".required = true")
            elif not attribute.is_array:
                fields.append(f".default_value = {attribute_value(attribute, attribute.default)}")
            if attribute.choices:
                fields.append(f".choices = kChoices{index}")
            if attribute.ignore_case:
                fields.append(".ignore_case = true")
            if attribute.codes:
                fields.append(f".codes = kCodes{index}")
            if attribute.other_names:
                fields.append(f".other_names = kOtherNames{index}")
            if attribute.sets and not self.signature.leaves_types_open:
                types = [operand.type.name for operand in self.signature.operands]
                fields.append(f".sets_operand = {types.index(attribute.sets)}")
            if attribute.is_array and attribute.default:
                owner = (
                    f"kDefault{index}"
                    if isinstance(attribute.default, tuple)
                    else arrays.literal(attribute, attribute.default)
                )
                fields.append(f".default_array = ArrayOf({owner})")
            rows.append(f"{{{', '.join(fields)}}}")
        return rows

    @property
    def variant_types(self) -> list[str]:
        return [
            ", ".join(
                cpp_text.type_code(variant.binding.get(item.type.name, "undefined"))
                for item in self.signature.operands
            )
            for variant in self.variants
        ]

    @property
    def variant_rows(self) -> list[str]:
        return [
            f"{{{cpp_text.type_code(variant.main_type)}, {variant.since}, kTypes[{index}]}}"
            for index, variant in enumerate(self.variants)
        ]

    @property
    def transpose_switch(self) -> int:
        names = [attribute.name for attribute in self.signature.attributes]
        transpose = self.operator.transpose
        return names.index(transpose.when) if transpose and transpose.when else -1
