"""Parses the text of `compute` into a typed formula. The text is never evaluated."""

import ast
import copy
import functools
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from typing import Protocol

from .. import element_types
from ..diagnostics import Location, counted, unknown
from ..expressions import (
    BOOL,
    Apply,
    AttributeValue,
    Constant,
    Expression,
    Formula,
    Input,
    Named,
    Overridden,
    RowOperation,
    Seed,
    ValueType,
    WrittenGradient,
    fixed_type,
    inputs_of,
)
from ..load.document import KeyPath
from ..load.source import Source
from ..model import Operator, Signature
from ..primitives import CAST, CLIP_STEPS, CONSTANTS, FUNCTIONS, LATER_FUNCTIONS, OPERATORS, Primitive
from .inlining import inline_call
from .prelude import prelude
from .row_keys import default_axes, with_axes_dropped
from .row_syntax import ROW_FUNCTIONS, RowSyntax
from .signature import INVALID
from .typing_rules import FormulaError, Typer, Untyped, Value, comes_from_an_input

MAX_NESTING = 100

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.USub: "-", ast.Invert: "~", ast.Not: "~", ast.And: "&", ast.Or: "|"},
}
_CLIPS = ("clip", "clamp")
# The functions that give way to a spec of the same name.
_LATER_NAMES = (*LATER_FUNCTIONS, *ROW_FUNCTIONS, *_CLIPS, *(name for name in prelude() if name[0] != "_"))


class Callees(Protocol):
    """The other specs that a formula may call."""

    def __contains__(self, name: str) -> bool: ...

    def names(self) -> list[str]: ...

    def operator(self, name: str) -> Operator | str:
        """The operator, or why it cannot be called."""

    def built_in(self, path: str) -> Operator:
        """The built-in operator whose spec has this path."""

    def by_lower_case(self) -> dict[str, str]:
        """Each spec's name, by the one that it answers to in lower case."""


class _AlreadyReportedError(Exception):
    """Abandons an expression that depends on a mistake."""


class FormulaReader:
    """Reads one formula, and reports each of its independent mistakes."""

    def __init__(
        self,
        source: Source,
        path: KeyPath,
        signature: Signature,
        served: Mapping[str, tuple[str, ...]],
        callees: Callees,
    ) -> None:
        self._source = source
        self._signature = signature
        self._served = served
        self._callees = callees
        self._open(path)
        self._typer = Typer(self._narrowed(signature.main_variable))
        self._inputs = tuple(Input(self._narrowed(item.type), item.name) for item in signature.inputs)
        self._outputs = {item.name: self._narrowed(item.type) for item in signature.outputs}
        # None marks a name whose declaration or value has a mistake.
        self._scope: dict[str, Value | None] = dict.fromkeys(source.get("attributes", default={}))
        self._scope |= {item.name: None if item.type == INVALID else item for item in self._inputs}
        self._fixed = {*self._scope, *(item.name for item in signature.formula_attributes)}
        self._attributes = {item.name: item for item in signature.formula_attributes}
        self._written: dict[str, ast.expr] = {}
        """What was last assigned to each name."""
        self._failed = False
        self._depth = 0
        self._expanding: ast.Call | None = None
        self._axes = default_axes(source, signature, self._inputs)
        self._rows = RowSyntax(
            self._typer, self._attributes, self._axes, self._each, self._expand, self._text_of
        )

    def _open(self, path: KeyPath) -> None:
        self._path = path
        self._text: str = self._source.get(*path)
        self._lines = textwrap.dedent(self._text).split("\n")

    def _read_statements(self) -> bool:
        """False if it gave up."""
        statements = self._parse()
        for statement in statements or ():
            self._statement(statement)
            if self._typer.exhausted:
                return False
        return statements is not None

    def read(self, label: str) -> Formula | None:
        if not self._read_statements():
            return None
        self._report_warnings()
        outputs = [self._scope.get(name) for name in self._outputs]
        for name in self._outputs.keys() - self._scope.keys():
            assigned = sorted(self._scope.keys() - self._fixed - self._outputs.keys())
            hint = f"; it assigns {', '.join(assigned)}" if assigned else ""
            self._source.error(self._path, f"the formula never assigns the output {name}{hint}")
        typed = tuple(output for output in outputs if isinstance(output, Expression))
        if self._failed or len(typed) < len(outputs):
            return None
        typed = with_axes_dropped(self._source, typed, self._axes, list(self._outputs))
        reductions = tuple(self._rows.reductions)
        formula = Formula(label, self._served, self._inputs, typed, reductions)
        texts: set[Expression] = {node for node in formula.casts if "string" in node.type.elements}
        texts |= {node for node in formula.nodes if isinstance(node, Named) and node.value in texts}
        if any(texts.intersection(node.arguments) for node in formula.applications):
            self._source.error(self._path, "a cast to string can only be assigned to an output")
            return None
        return formula

    def _narrowed(self, type_: ValueType) -> ValueType:
        is_mixed = type_ == self._signature.main_variable or len(type_.elements) > 1
        if is_mixed and type_ != INVALID and self._source.get("rows", "mixes_floats"):
            return self._signature.common_float_type
        elements = self._served.get(type_.name)
        if elements is None or type_ == INVALID:
            return type_
        return BOOL if elements == ("bool",) else ValueType(type_.name, elements)

    def _place(self, line: int, column: int) -> Location:
        written = self._text.split("\n")
        line = min(line, len(written))
        indent = len(written[line - 1]) - len(self._lines[line - 1])
        offset = sum(len(before) + 1 for before in written[: line - 1]) + indent + column
        return self._source.document.within_text(self._path, offset)

    def _place_of(self, node: ast.AST) -> Location:
        line = getattr(node, "lineno", 1)
        before = self._lines[min(line, len(self._lines)) - 1].encode()[: getattr(node, "col_offset", 0)]
        return self._place(line, len(before.decode(errors="ignore")))

    def _report(self, place: Location, message: str) -> None:
        self._failed = True
        self._source.report.error(place, message)

    def _report_error(self, error: FormulaError) -> None:
        self._report(self._place_of(error.node), str(error))

    def _report_warnings(self) -> None:
        for warning in self._typer.warnings:
            self._source.report.warning(self._place_of(warning.node), str(warning))

    def _parse(self) -> list[ast.stmt] | None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse("\n".join(self._lines)).body
        except SyntaxError as error:
            place = self._place(error.lineno or 1, (error.offset or 1) - 1)
            self._report(place, f"cannot parse the formula: {error.msg}")
        except (ValueError, RecursionError, MemoryError):
            self._report(
                self._place(1, 0), "cannot parse the formula: it is nested too deeply or is not text"
            )
        return None

    def _statement(self, statement: ast.stmt) -> None:
        targets: list[ast.expr] = []
        if isinstance(statement, ast.AugAssign):
            result = ast.copy_location(ast.BinOp(statement.target, statement.op, statement.value), statement)
            statement = ast.copy_location(ast.Assign([statement.target], result), statement)
        try:
            if not isinstance(statement, ast.Assign) or len(statement.targets) != 1:
                raise FormulaError(statement, "a formula is made of assignments, such as y = x + 1")
            target = statement.targets[0]
            targets = target.elts if isinstance(target, ast.Tuple) else [target]
            values = self._values(statement.value)
            if len(values) != len(targets):
                raise FormulaError(
                    statement,
                    f"cannot assign {counted(len(values), 'value')} to {counted(len(targets), 'name')}",
                )
            for target, value in zip(targets, values, strict=True):
                self._assign(target, value, statement.value)
            return
        except FormulaError as error:
            self._report_error(error)
        except _AlreadyReportedError:
            self._failed = True
        except RecursionError:
            self._report_error(FormulaError(statement, "the expression is nested too deeply"))
        self._scope |= {
            item.id: None for item in targets if isinstance(item, ast.Name) and item.id not in self._fixed
        }

    def _assign(self, target: ast.expr, value: Value, written: ast.expr) -> None:
        if not isinstance(target, ast.Name):
            raise FormulaError(target, "only a name can be assigned")
        if target.id in self._fixed:
            raise FormulaError(target, f"{target.id} is an input or an attribute; assign to a new name")
        if target.id in self._outputs:
            if self._outputs[target.id] == INVALID:
                raise _AlreadyReportedError
            value = self._typer.convert(value, self._outputs[target.id], written, f"output {target.id}")
            if not inputs_of(value):
                raise FormulaError(written, f"output {target.id} depends on no input, so it has no shape")
        self._written[target.id] = written
        self._scope[target.id] = (
            Named(value.type, target.id, value) if isinstance(value, Apply | RowOperation) else value
        )

    def _each(self, nodes: Sequence[ast.expr]) -> list[Value]:
        """Reads all the nodes before it gives up, so that the mistakes of each are reported."""
        values = []
        for node in nodes:
            try:
                several = self._values(node)
                if len(several) != 1:
                    raise FormulaError(
                        node, f"expected one value, not {len(several)}; assign them to names first"
                    )
                values.append(several[0])
            except FormulaError as error:
                self._report_error(error)
            except _AlreadyReportedError:
                pass
            if self._typer.exhausted:
                break
        if len(values) < len(nodes):
            raise _AlreadyReportedError
        return values

    def _values(self, node: ast.expr) -> list[Value]:
        if self._depth > MAX_NESTING:
            raise FormulaError(
                node, f"the expression is nested over {MAX_NESTING} deep; name some of its parts"
            )
        self._depth += 1
        try:
            if isinstance(node, ast.Tuple):
                return self._each(node.elts)
            return self._call(node) if isinstance(node, ast.Call) else [self._value(node)]
        finally:
            self._depth -= 1

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value=bool(truth)):
                return Constant(BOOL, truth)
            case ast.Constant(value=int(whole)) if whole >= 2**64:
                raise FormulaError(node, "the number is too large for an integer; write it with an exponent")
            case ast.Constant(value=int() | float() | str() as literal):
                return Untyped(node, literal)
            case ast.Name():
                return self._name(node)
            case ast.Subscript():
                return self._rows.subscript(node)
            case ast.UnaryOp():
                return self._unary(node, self._each([node.operand])[0])
            case ast.BinOp(op=ast.Pow()):
                return self._power(node, *self._each([node.left, node.right]))
            case ast.BinOp() if type(node.op) in SYMBOLS:
                return self._fold(node, _operator(node.op), self._each([node.left, node.right]))
            case ast.BoolOp():
                role = f"an operand of {type(node.op).__name__.lower()!r}"
                values = zip(self._each(node.values), node.values, strict=True)
                return self._fold(
                    node,
                    _operator(node.op),
                    [self._typer.convert(value, BOOL, at, role) for value, at in values],
                )
            case ast.Compare() if all(type(op) in SYMBOLS for op in node.ops):
                sides = self._each([node.left, *node.comparators])
                tests = [
                    self._fold(node, _operator(op), sides[index : index + 2])
                    for index, op in enumerate(node.ops)
                ]
                return self._fold(node, OPERATORS["&", 2], tests)
            case ast.IfExp():
                return self._typer.apply(
                    node, FUNCTIONS["where"], self._each([node.test, node.body, node.orelse])
                )
        raise FormulaError(
            node, f"{ast.unparse(node)!r} is not allowed; use numbers, names, operators and function calls"
        )

    def _fold(self, node: ast.expr, primitive: Primitive, values: Sequence[Value]) -> Value:
        return functools.reduce(lambda left, right: self._typer.apply(node, primitive, [left, right]), values)

    def _name(self, node: ast.Name) -> Value:
        if attribute := self._attributes.get(node.id):
            if attribute.kind == "type":
                raise FormulaError(node, f"{node.id} is a type; use its variable in a cast")
            if attribute.is_array:
                advice = "give it 'choices'" if attribute.kind == "string" else "make it an input"
                raise FormulaError(
                    node, f"a formula cannot read the {attribute.kind} attribute {node.id}; {advice}"
                )
            return AttributeValue(BOOL, node.id) if attribute.kind == "bool" else Untyped(node, attribute)
        if node.id in self._scope:
            if (value := self._scope[node.id]) is None:
                raise _AlreadyReportedError
            if isinstance(value, Input) and any(
                item.host and item.name == value.name for item in self._signature.inputs
            ):
                raise FormulaError(
                    node, f"{node.id} lists the axes or the parts, so a formula cannot read it"
                )
            return value
        if node.id in self._outputs:
            raise FormulaError(node, f"output {node.id} is used before it is assigned")
        if node.id in CONSTANTS:
            return Untyped(node, CONSTANTS[node.id])
        if self._source.is_broken("inputs") or self._source.is_broken("attributes"):
            raise _AlreadyReportedError
        raise FormulaError(node, unknown("name", node.id, [*self._scope, *CONSTANTS, "True", "False"]))

    def _unary(self, node: ast.UnaryOp, value: Value) -> Value:
        if isinstance(node.op, ast.UAdd):
            return value
        if (
            isinstance(node.op, ast.USub)
            and isinstance(value, Untyped)
            and isinstance(value.content, int | float)
        ):
            return Untyped(node, -value.content)
        if isinstance(node.op, ast.Not):
            value = self._typer.convert(value, BOOL, node.operand, "the operand of 'not'")
        return self._typer.apply(node, OPERATORS[SYMBOLS[type(node.op)], 1], [value])

    def _power(self, node: ast.expr, base: Value, exponent: Value) -> Value:
        """Powers up to the fourth are products, which are quick and within 2 ULP."""
        if not isinstance(exponent, Untyped) or exponent.content not in (1, 2, 3, 4):
            return self._typer.apply(node, FUNCTIONS["pow"], [base, exponent])
        assert isinstance(exponent.content, int | float)
        if isinstance(base, Expression) and exponent.content != 1:
            self._typer.warn_of_decimals(FUNCTIONS["pow"], base.type, [exponent])
        if isinstance(base, Apply):
            base = Named(base.type, "base", base)
        return self._fold(node, OPERATORS["*", 2], [base] * int(exponent.content))

    def _call(self, node: ast.Call) -> list[Value]:
        """Looks a name up in FUNCTIONS, the specs, _LATER_NAMES, and the specs' names in lower case."""
        name = ast.unparse(node.func)
        if name == CAST.name:
            return [self._cast(node)]
        if name in ("min", "max") and len(node.args) == 1:
            return self._rows.call(name, node)
        if name in FUNCTIONS:
            return [self._primitive(node, FUNCTIONS[name])]
        if not self._expanding and name in self._callees:
            return self._call_spec(node, self._callees.operator(name))
        if name in LATER_FUNCTIONS:
            return [self._primitive(node, LATER_FUNCTIONS[name])]
        if name in ROW_FUNCTIONS:
            return self._rows.call(name, node)
        if name in _CLIPS:
            return [self._clip(node)]
        if name in prelude() and (self._expanding or name in _LATER_NAMES):
            parameters = prelude()[name].args.args
            if (node.keywords or len(node.args) != len(parameters)) and not self._expanding:
                raise FormulaError(
                    node, f"{name} takes {counted(len(parameters), 'argument')}, and no keyword"
                )
            return [self._call_prelude(name, node)]
        spec = self._callees.by_lower_case().get(name)
        return self._call_spec(node, self._callees.operator(spec) if spec else self._unknown_function(name))

    def _primitive(self, node: ast.Call, primitive: Primitive) -> Value:
        name = primitive.name
        values = self._each(node.args)
        if node.keywords:
            raise FormulaError(node, f"{name} takes no keyword arguments")
        if name in ("min", "max") and len(values) == 2 and ast.unparse(node.args[1]) == "-1":
            first = ast.unparse(node.args[0])
            message = (
                f"this compares each element with -1; write {name}({first}) to reduce the last axis, "
                f"or {name}imum({first}, -1) if that is meant"
            )
            self._typer.warnings.append(FormulaError(node, message))
        if name in ("min", "max") and len(values) > 2:
            return self._fold(node, primitive, values)
        if len(values) != primitive.arity:
            raise FormulaError(
                node, f"{name} takes {counted(primitive.arity, 'argument')}, not {len(values)}"
            )
        return self._typer.apply(node, primitive, values)

    def _call_spec(self, node: ast.Call, callee: Operator | str) -> list[Value]:
        if isinstance(callee, str):
            self._report_error(FormulaError(node, callee))
        values = self._each([*node.args, *(keyword.value for keyword in node.keywords)])
        if isinstance(callee, str):
            raise _AlreadyReportedError
        keywords = dict(
            zip((str(keyword.arg) for keyword in node.keywords), values[len(node.args) :], strict=True)
        )
        results, reductions = inline_call(self._typer, node, callee, values[: len(node.args)], keywords)
        for reduction in reductions:
            self._rows.note_reduction(node, reduction)
        return results

    def _clip(self, node: ast.Call) -> Value:
        """The upper bound wins, as in NumPy. Either may be None, or left out."""
        given = [
            *zip(("x", "min", "max"), node.args, strict=False),
            *((item.arg, item.value) for item in node.keywords),
        ]
        written = dict(given)
        if (
            not node.args
            or len(written) < len(node.args) + len(node.keywords)
            or set(written) - {"x", "min", "max"}
        ):
            raise FormulaError(node, f"{ast.unparse(node.func)} takes a value, and then its min and max")
        (value,) = self._each([written["x"]])
        for bound, function in (("min", "max"), ("max", "min")):
            if bound in written and ast.unparse(written[bound]) != "None":
                (limit,) = self._each([written[bound]])
                steps = FUNCTIONS if comes_from_an_input(limit) else CLIP_STEPS
                value = self._typer.apply(node, steps[function], [value, limit])
        return value

    def _call_prelude(self, name: str, call: ast.Call) -> Value:
        arguments = self._each([*call.args, *(item.value for item in call.keywords)])
        result = self._expand(name, call, arguments)
        rules = [f"_{name}_gradient_{item.arg}" for item in prelude()[name].args.args]
        if rules[0] not in prelude() or not isinstance(result, Expression):
            return result
        seed = Seed(result.type, 0, result)
        typed = tuple(self._typer.convert(item, result.type, call, "each argument") for item in arguments)
        gradients = tuple(self._typer.settle(self._expand(rule, call, [seed, *typed])) for rule in rules)
        return Overridden(result.type, name, result, WrittenGradient(BOOL, typed, (seed,), gradients), 0)

    def _expand(self, name: str, call: ast.Call, arguments: Sequence[Value]) -> Value:
        """Reads a function of the prelude as if all of it stood at the call."""
        function = copy.deepcopy(prelude()[name])
        for node in ast.walk(function):
            ast.copy_location(node, call)
        outer = self._scope, self._attributes, self._outputs, self._fixed, self._expanding
        self._scope = {item.arg: value for item, value in zip(function.args.args, arguments, strict=True)}
        self._attributes, self._outputs, self._fixed, self._expanding = {}, {}, set(), self._expanding or call
        try:
            *steps, result = function.body
            for step in steps:
                self._statement(step)
            assert isinstance(result, ast.Return) and result.value is not None
            return self._each([result.value])[0]
        finally:
            self._scope, self._attributes, self._outputs, self._fixed, self._expanding = outer

    def _text_of(self, node: ast.expr) -> str:
        return textwrap.shorten(ast.unparse(self._expanding or node), 80, placeholder=" ...")

    def _cast(self, node: ast.Call) -> Value:
        if len(node.args) != 2 or node.keywords:
            raise FormulaError(node, "cast takes a value and a type, as in cast(x, float32)")
        (value,) = self._each(node.args[:1])
        types = {element: fixed_type(element) for element in element_types.ALL}
        types |= {type_.name: self._narrowed(type_) for type_ in self._signature.value_types}
        name = ast.unparse(node.args[1])
        if name not in types:
            raise FormulaError(node.args[1], unknown("type", name, types))
        if isinstance(value, Untyped) and types[name] == BOOL and comes_from_an_input(value):
            value = self._typer.settle(value)
        if isinstance(value, Untyped):
            return self._typer.convert(value, types[name], node, "the value")
        if not inputs_of(value):
            raise FormulaError(node, "cast needs a value that comes from an input")
        self._typer.count_operation(node)
        return Apply(types[name], CAST, (value,))

    def _unknown_function(self, name: str) -> str:
        message = unknown("function", name, [*FUNCTIONS, *_LATER_NAMES])
        among_specs = unknown("function", name, [*FUNCTIONS, *_LATER_NAMES, *self._callees.names()])
        return among_specs if among_specs.endswith("?") else message


def _operator(op: ast.AST) -> Primitive:
    return OPERATORS[SYMBOLS[type(op)], 2]
