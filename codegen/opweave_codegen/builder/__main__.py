"""Runs `build` without the compiled module, which is how CMake calls it."""

import argparse

from ..commands import run_and_exit
from . import command

parser = argparse.ArgumentParser(
    prog="python -m opweave_codegen.builder", description="Build an operator library from specs."
)
command.add_arguments(parser)
run_and_exit(command.main, parser.parse_args())
