"""The dashboard: one file that needs no network."""

import json
from pathlib import Path

import jinja2
import plotly.offline

from ..results import REGRESSION, Run


def render(run: Run, baseline: Run | None) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    runs = {"run": run, "baseline": baseline}
    data = {name: item and json.loads(item.as_json()) for name, item in runs.items()}
    return environment.get_template("page.html.j2").render(
        data={**data, "regression": REGRESSION}, plotly=plotly.offline.get_plotlyjs()
    )
