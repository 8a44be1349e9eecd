"""Spells names, numbers and users' text in C++, such that text stays text."""

import errno
import math
import re
import textwrap
from collections.abc import Sequence

import numpy as np

# Keywords, lower-case macros of the C library and compilers, and names that generated code uses itself.
_RESERVED = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
    class compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private
    protected public register reinterpret_cast requires return short signed sizeof static static_assert
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union
    unsigned using virtual void volatile wchar_t while xor xor_eq errno linux unix stdin stdout stderr
    math_errhandling std runtime attributes int64_t assert offsetof alloca
    """.split()  # noqa: SIM905
)

ELEMENT_TYPES = {
    "float32": "float",
    "float64": "double",
    "float16": "Float16",
    "bfloat16": "Bfloat16",
    "bool": "bool",
    "string": "std::string",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")


def camel_case(name: str) -> str:
    return "".join(word.capitalize() for word in snake_case(name).split("_"))


class Names:
    """Hands out the distinct identifiers of one scope."""

    def __init__(self, taken: frozenset[str] = _RESERVED) -> None:
        self._taken = set(taken)

    def claim(self, wanted: str) -> str:
        name, attempt = wanted, 1
        while name in self._taken:
            attempt += 1
            name = f"{wanted}_{attempt}"
        self._taken.add(name)
        return name

    def variable(self, name: str) -> str:
        """Variables are in lower case, so that none hides a type or a primitive."""
        spelt = snake_case(name)
        return self.claim(spelt if spelt[:1].isalpha() else f"value{spelt}")


def is_reserved(name: str) -> bool:
    """Also for what is, or looks like, a macro of the C library."""
    is_macro = name in errno.errorcode.values() or re.fullmatch(r"BUFSIZ|[A-Z0-9]+_[A-Z0-9_]*", name)
    return name in _RESERVED or bool(is_macro)


def type_code(element: str) -> str:
    return "kUndefinedType" if element == "undefined" else f"k{camel_case(element)}"


def integer(value: int) -> str:
    if value == 2**63 - 1:
        return "INT64_MAX"
    if value == -(2**63):
        return "INT64_MIN"
    return f"{value}U" if value >= 2**63 else str(value)


def real(value: float, suffix: str = "") -> str:
    """A double or, with the suffix F, a float."""
    if math.isfinite(value):
        return f"{np.float32(value)!s}F" if suffix else repr(float(value))
    limits = f"std::numeric_limits<{'float' if suffix else 'double'}>"
    return (
        f"{limits}::quiet_NaN()" if math.isnan(value) else f"{'-' if value < 0 else ''}{limits}::infinity()"
    )


def string(text: str) -> str:
    def escape(byte: int) -> str:
        if byte == ord("\n"):
            return "\\n"
        return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"

    return '"' + "".join(map(escape, text.encode(errors="replace"))) + '"'


def comment(text: str, indent: int = 0) -> str:
    """Doc-comment lines. No line ends in a backslash, which would swallow the next."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    lines = textwrap.wrap(" ".join(printable.split()), 106 - indent)
    return "\n".join(
        f"{' ' * indent}/// {line}{' .' if line.endswith((chr(92), '??/')) else ''}" for line in lines
    )


def instance(function: str, elements: Sequence[str]) -> str:
    """A function template over these element types, or the plain function if there are none."""
    return f"{function}<{', '.join(ELEMENT_TYPES[name] for name in elements)}>" if elements else function
