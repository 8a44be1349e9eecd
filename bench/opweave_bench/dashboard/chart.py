"""The README's chart: the lead on each elementwise case."""

import io

import matplotlib
from matplotlib.figure import Figure

from opweave._native import Error

from ..results import Run


def render(run: Run) -> str:
    leads: dict[str, list[float]] = {}
    for result in sorted(run.results, key=lambda item: item.elements):
        if result.suite == "elementwise" and result.peers:
            leads.setdefault(f"{result.operator} {result.element_type}, {result.layout}", []).append(
                result.lead
            )
    if not leads:
        raise Error("the chart needs results of the elementwise suite, with peers")
    names = sorted(leads, key=lambda name: sorted(leads[name])[len(leads[name]) // 2])
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    for size, (label, marker) in enumerate((("64 Ki elements", "o"), ("1 Mi", "s"), ("16 Mi", "^"))):
        shown = [name for name in names if size < len(leads[name])]
        axes.scatter([leads[name][size] for name in shown], shown, marker=marker, label=label, zorder=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("times as fast as the fastest peer")
    axes.grid(color="#e5e5e5")
    axes.legend(loc="lower right")
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "opweave"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
