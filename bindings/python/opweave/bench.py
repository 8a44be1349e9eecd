"""The name that `opweave_bench` was released under."""

import opweave_bench

__path__ = opweave_bench.__path__
