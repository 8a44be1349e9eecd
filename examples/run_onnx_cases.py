"""Runs the node tests of the onnx package, and lists the operators and types that the rest need."""

import sys
import textwrap
from collections import Counter

import onnx

import opweave
from opweave import conformance


def print_missing(title: str, counts: Counter[str]) -> None:
    listing = ", ".join(f"{name}({count})" for name, count in sorted(counts.items()))
    print(f"{len(counts)} missing {title}, each with the number of cases that need it:")
    print(textwrap.fill(listing, 110, initial_indent="  ", subsequent_indent="  "))


def main() -> int:
    print("collecting the onnx package's node tests...", flush=True)
    cases = conformance.node_cases()
    operators: Counter[str] = Counter()
    types: Counter[str] = Counter()
    set_aside: Counter[str] = Counter()
    passed = failed = 0
    for case in cases:
        if missing := conformance.missing_from(case.model):
            operators.update(missing.operators)
            types.update(missing.types)
            continue
        if reason := conformance.reason_to_set_aside(case):
            set_aside[reason] += 1
            continue
        try:
            problems = conformance.differences_in(case)
        except opweave.Error as error:
            problems = [str(error)]
        if problems:
            failed += 1
            print(f"{case.name}: {problems[0]}")
        else:
            passed += 1
    print_missing("operators", operators)
    print_missing("types", types)
    for reason, count in set_aside.items():
        print(f"{count} cases are set aside: {reason}")
    print(f"{passed} ONNX cases passed and {failed} failed, of {len(cases)} in onnx {onnx.__version__}\n")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
