"""Which specs are versions of one operator, and what each operator is called outside a model."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..load.source import Source


def domains_of(source: Source) -> tuple[str, ...]:
    """Its own comes first, and ONNX's is empty."""
    count = len(source.get("other_domains", default=[]))
    written = (source.get("domain"), *(source.get("other_domains", index) for index in range(count)))
    return tuple(dict.fromkeys("" if domain == "ai.onnx" else domain for domain in written))


def _by_name(sources: Iterable[Source]) -> dict[str, list[Source]]:
    groups = defaultdict(list)
    for source in sources:
        if source.get("name") and source.get("domain") is not None:
            groups[source.get("name")].append(source)
    return groups


def _prefix(domain: str) -> str:
    words = "".join(word.capitalize() for word in re.split(r"[^A-Za-z0-9]+", domain))
    return words if words[:1].isalpha() else f"Domain{words}"


def unique_names(sources: Sequence[Source]) -> dict[Source, str]:
    """Where domains share a name, the bare one is ONNX's, and the others put their domain before it."""
    names = {source: source.get("name", default="") for source in sources}
    for name, group in _by_name(sources).items():
        domains = {source: domains_of(source)[0] for source in group}
        if len(set(domains.values())) > 1:
            of_onnx = (domain for domain in domains.values() if domain == "" or domain.startswith("ai.onnx."))
            bare = min(of_onnx, default=None)
            names |= {source: _prefix(domain) + name for source, domain in domains.items() if domain != bare}
    return names


def report_clashes(sources: Sequence[Source], names: dict[Source, str]) -> None:
    owners: dict[str, Source] = {}
    for name, group in _by_name(sources).items():
        for place, source in enumerate(group):
            clash = next((other for other in group[:place] if _answer_to_one_node(source, other)), None)
            owner = owners.setdefault(names[source], source)
            if clash is not None:
                source.error(
                    ("name",),
                    f"{name} is already defined in {clash.document.file}; "
                    "rename it, or give a later version another 'since'",
                )
            elif (owner.get("name"), domains_of(owner)[0]) != (name, domains_of(source)[0]):
                source.error(
                    ("name",),
                    f"this and the operator in {owner.document.file} would both be called {names[source]} "
                    "in C++ and Python; rename one",
                )


def _answer_to_one_node(first: Source, second: Source) -> bool:
    """For two specs of one name."""
    if domains_of(first)[0] == domains_of(second)[0]:
        return bool(first.get("since", default=1) == second.get("since", default=1))
    return not set(domains_of(first)).isdisjoint(domains_of(second))
