"""Runs `generate` without the compiled module, which is how the build calls it."""

import argparse

from . import commands

parser = argparse.ArgumentParser(
    prog="python -m opweave_codegen", description="Generate C++ from operator specs."
)
commands.add_generate_arguments(parser)
commands.run_and_exit(commands.generate, parser.parse_args())
