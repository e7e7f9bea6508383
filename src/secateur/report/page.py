"""The report's page, with its styles and charts inside it."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import yaml

from secateur.figures import chart, style
from secateur.figures.catalogue import charts_of
from secateur.figures.methods import critical_difference, method_costs
from secateur.methods.catalogue import METHODS
from secateur.report import alternatives, formula_text, marks, numbers, ranks, wording
from secateur.report.results import Result, by_dataset, overview
from secateur.scoring.metrics import METRICS
from secateur.tables.writing import write_csv

# A page with more panels is slow to open. Past this, whole kinds of chart are left out, the last first.
MOST_PANELS = 400
# The report gets passed around, and a download's address may hold a password or a token.
URL_SECRETS = re.compile(r"(?<=://)[^/@\s]*@|\?.*")


def write_report(results: list[Result], config: dict[str, Any], folder: Path) -> None:
    (folder / "report.html").write_text(render(results, config), encoding="utf-8", errors="replace")
    write_csv(overview(results), folder / "overview.csv")


def render(results: list[Result], config: dict[str, Any]) -> str:
    datasets = by_dataset(results)
    ranking = ranks.rank_methods([[result.findings for result in each] for each in datasets.values()])
    charts, omitted = _charts(results)
    template = _environment().get_template("report.html")
    return template.render(
        datasets=datasets,
        results=[result for each in datasets.values() for result in each],
        methods=list(dict.fromkeys(method for result in results for method in result.scores)),
        ranking=ranking,
        all_charts=charts,
        omitted=omitted,
        config=config,
        settings=yaml.safe_dump(
            _public(config), allow_unicode=True, sort_keys=False, default_flow_style=None
        ),
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": numbers.number,
        "rough": numbers.rough,
        "percent": numbers.percent,
        "counted": numbers.counted,
        "metric_name": style.metric_name,
        "direction": style.direction,
        "abridged": formula_text.abridged,
        "legend": chart.legend,
        "best": _best,
        "tally": lambda values: Counter(values).most_common(),
    }
    environment.tests["finite"] = math.isfinite
    environment.globals |= {
        "METHODS": METHODS,
        "METRICS": METRICS,
        "alternatives": alternatives,
        "critical_difference": critical_difference,
        "marks": marks,
        "method_costs": method_costs,
        "ranks": ranks,
        "wording": wording,
    }
    return environment


def _charts(results: list[Result]) -> tuple[dict[str, dict[str, chart.Chart]], list[str]]:
    """Each result's charts by kind, and the kinds that there was no room for."""
    charts = {result.name: charts_of(result.findings, result.drivers) for result in results}
    panels, omitted = 0, []
    for kind in next(iter(charts.values())):
        panels += sum(len(own[kind]) for own in charts.values())
        if panels > MOST_PANELS and any(own[kind] for own in charts.values()):
            omitted.append(kind)
    return {name: own | {kind: [] for kind in omitted} for name, own in charts.items()}, omitted


def _best(scores: Iterable[float], metric: str) -> float:
    return (max if METRICS[metric].higher_is_better else min)(filter(math.isfinite, scores), default=math.nan)


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_public(each) for each in value]
    return URL_SECRETS.sub("", value) if isinstance(value, str) and "://" in value else value
