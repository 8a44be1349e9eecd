"""A spec's tuning parameters: a shared profile, with the spec's own changes."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..diagnostics import unknown
from ..load.source import Source
from ..model import Routine, Tuning, TuningParameter


@cache
def _profiles() -> dict[str, dict[str, dict[str, Any]]]:
    return dict(yaml.safe_load((Path(__file__).parent.parent / "tuning_profiles.yaml").read_bytes()))


def read_tuning(source: Source, default_profile: str, routine: Routine | None) -> Tuning:
    profile = source.get("tuning", "profile", default=default_profile)
    if profile not in _profiles():
        source.error(("tuning", "profile"), unknown("tuning profile", profile, _profiles()))
        profile = default_profile
    is_handwritten = "handwritten" in source.get(default={})
    if not is_handwritten and _profiles()[profile].keys() != _profiles()[default_profile].keys():
        source.error(
            ("tuning", "profile"), f"the profile {profile} has other parameters than this operator reads"
        )
    inherited = _profiles()[profile]
    if "query_tile" in inherited and routine and routine.sample and "large_sample" not in source.get():
        name = source.get("template", default="the operator")
        source.key_error(
            ("sample",), f"{name} needs a large_sample too, on which its query tile is calibrated"
        )
    changed = source.get("tuning", "parameters", default={})
    for name in changed.keys() - inherited.keys():
        source.key_error(("tuning", "parameters", name), unknown("tuning parameter", name, inherited))

    parameters = []
    for name, shared in inherited.items():
        path = ("tuning", "parameters", name)
        default, minimum, maximum = (
            int(source.get(*path, key, default=shared[key])) for key in ("default", "min", "max")
        )
        if minimum < shared["min"] or maximum > shared["max"]:
            source.error(path, f"the range of {name} must lie within {shared['min']} to {shared['max']}")
        elif not minimum <= default <= maximum:
            source.error(
                path, f"the default of {name}, {default}, is outside its range of {minimum} to {maximum}"
            )
        parameters.append(TuningParameter(name, shared["device"], default, minimum, maximum))
    # Kernels share calibrations by profile name, so one with ranges of its own gets a name of its own.
    name = source.get("template", default=profile)
    if routine and routine.is_row_formula:
        name = f"{profile}_rows"
    elif routine and not routine.is_device_template:
        name = "gemm" if routine.gives_tiles else f"{profile}_routine"
    if source.get("tuning", "group") and not (is_handwritten or (routine and routine.is_row_formula)):
        source.key_error(
            ("tuning", "group"), "only a handwritten operator or a row formula has a tuning group"
        )
    name = source.get("tuning", "group", default=name)
    if changed or source.get("tuning", "abi"):
        name = f"{source.get('name')}_{source.get('since', default=1)}"
    return Tuning(name, int(source.get("tuning", "abi", default=1)), tuple(parameters))
