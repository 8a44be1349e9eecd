"""Finds out whether a C++ body is a template over its type variables of one type too.

C++ has no spelling that names both a plain function and a template, so the compiler is asked.
"""

import dataclasses
import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .emit import cpp_text
from .emit.kernel import Kernel
from .model import Body

_PROBE = """#include <opweave/body.h>
#include "{header}"
template <class Call> constexpr bool kOpweaveTakesFewer = requires(Call& call) {{ {fewer}(call); }};
template <class Call> constexpr bool kOpweaveTakesAll = requires(Call& call) {{ {every}(call); }};
static_assert(!kOpweaveTakesFewer<opweave::runtime::RoutineCall>);
static_assert(kOpweaveTakesAll<opweave::runtime::RoutineCall>);
"""


def _takes_all_variables(kernel: Kernel, body: Body, includes: Sequence[Path]) -> bool:
    binding = kernel.variants[0].binding
    fewer, every = (
        cpp_text.instance(f"::{body.function}", [binding[name] for name in variables])
        for variables in (body.variables, body.all_variables)
    )
    command = [*shlex.split(os.environ.get("CXX") or "c++"), *shlex.split(os.environ.get("CXXFLAGS", ""))]
    command += ["-std=c++20", "-fsyntax-only", *(f"-I{path}" for path in includes), "-x", "c++", "-"]
    probe = _PROBE.format(header=body.header, fewer=fewer, every=every)
    return subprocess.run(command, input=probe.encode(), capture_output=True, check=False).returncode == 0


def with_body_form(kernel: Kernel, includes: Sequence[Path]) -> Kernel:
    """The kernel as it is, unless its body is a template over all its variables and nothing shorter."""
    body, routine = kernel.body, kernel.operator.routine
    if not body or not routine or body.variables == body.all_variables:
        return kernel
    if not _takes_all_variables(kernel, body, includes):
        return kernel
    routine = dataclasses.replace(routine, body=dataclasses.replace(body, variables=body.all_variables))
    return Kernel(dataclasses.replace(kernel.operator, routine=routine), kernel.name)
