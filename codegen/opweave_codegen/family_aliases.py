"""The other names under which built-in operators can be selected and included."""

from functools import cache
from pathlib import Path

import yaml

from .first_release import is_in_first_release
from .model import Operator


@cache
def _alias_by_operator() -> dict[str, str]:
    aliases = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    return {name: alias for alias, names in aliases.items() for name in names}


def families_of(operator: Operator) -> tuple[str, ...]:
    """Its family, and then the alias that has it, if one does."""
    alias = _alias_by_operator().get(operator.name)
    is_built_in = operator.domains[0] == "" and is_in_first_release(operator)
    return (operator.family, alias) if alias and is_built_in else (operator.family,)
