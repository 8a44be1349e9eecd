"""What every suite measures, and the file that keeps a run."""

import dataclasses
import datetime
import json
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opweave import __version__, _native
from opweave_codegen.files import replacing

from . import peers

FORMAT = 1
# Two runs on a quiet machine differ by less.
REGRESSION = 1.1


@dataclass(frozen=True)
class Result:
    """Times are in seconds per call."""

    suite: str
    operator: str
    element_type: str
    layout: str
    elements: int
    ours: float
    peers: dict[str, float] = field(default_factory=dict)
    limit: float = 0
    """A loop that only moves the same bytes, or only does the same multiply-adds; 0 if none was timed."""
    bytes: int = 0
    operations: float = 0
    device: str = "cpu"

    @property
    def key(self) -> tuple[str, str, str, str, int, str]:
        return self.suite, self.operator, self.element_type, self.layout, self.elements, self.device

    @property
    def lead(self) -> float:
        return min(self.peers.values()) / self.ours


@dataclass(frozen=True)
class Run:
    results: Sequence[Result]
    details: dict[str, Any]
    """The machine, the versions, and figures that are not times of calls."""

    def as_json(self) -> str:
        """One line per result, with four significant digits."""
        fields = (json.dumps(dataclasses.asdict(result)) for result in self.results)
        short = (
            json.loads(text, parse_float=lambda number: float(f"{float(number):.4g}")) for text in fields
        )
        lines = (
            json.dumps({key: value for key, value in item.items() if value or key == "layout"})
            for item in short
        )
        head = json.dumps({"format": FORMAT, **self.details}, indent=1).removesuffix("\n}")
        return head + ',\n "results": [\n' + ",\n".join(lines) + "\n]}\n"

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.as_json().encode())

    @staticmethod
    def load(path: Path) -> "Run":
        try:
            details = json.loads(path.read_bytes())
            if details.pop("format") != FORMAT:
                raise ValueError("it has a format that this release does not know")
            results = [Result(**{"elements": 0, **fields}) for fields in details.pop("results")]
            if not all(min(result.ours, *result.peers.values(), 1) > 0 for result in results):
                raise ValueError("it has a time that is not positive")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _native.Error(f"{path} is not a result of `opweave bench --json`: {error}") from None
        return Run(results, details)

    def regressions_from(self, baseline: "Run") -> list[tuple[Result, float]]:
        """Each case that has become slower, with its time over the baseline's; the worst first."""
        before = {result.key: result.ours for result in baseline.results}
        ratios = (
            (result, result.ours / before[result.key]) for result in self.results if result.key in before
        )
        return sorted((item for item in ratios if item[1] > REGRESSION), key=lambda item: -item[1])


def describe_machine() -> dict[str, Any]:
    return {
        "date": datetime.date.today().isoformat(),
        "processor": _native.processor_name(),
        "instruction_set": _native.instruction_set(),
        "threads": _native.get_threads(),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"opweave": __version__, "python": platform.python_version(), **peers.versions()},
    }
