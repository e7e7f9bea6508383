"""The report's page, with its styles and figures inside it."""

import base64
import math
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import yaml

from secateur.figures import style
from secateur.report import ranks, wording
from secateur.report.results import Result, by_dataset, overview
from secateur.scoring.metrics import METRICS
from secateur.tables.writing import write_csv

# When the figures outgrow this, whole kinds are left out, and these are the last to go.
FIGURE_BYTES = 3_000_000
KEPT_LONGEST = ("methods", "frontier", "terms", "calibration", "lam_path")
# The report gets passed around, and a download's address may hold a password or a token.
URL_SECRETS = re.compile(r"(?<=://)[^/@\s]*@|\?.*")


def write_report(results: list[Result], config: dict[str, Any], folder: Path) -> None:
    (folder / "report.html").write_text(render(results, config), encoding="utf-8", errors="replace")
    write_csv(overview(results), folder / "overview.csv")


def render(results: list[Result], config: dict[str, Any]) -> str:
    datasets = by_dataset(results)
    ranking = ranks.rank_methods([[result.findings for result in each] for each in datasets.values()])
    figures, omitted = _figures(results)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": wording.number,
        "rough": wording.rough,
        "counted": wording.counted,
        "metric_name": style.metric_name,
        "direction": style.direction,
        "best": _best,
        "tally": lambda values: Counter(values).most_common(),
    }
    environment.tests["finite"] = math.isfinite
    environment.globals |= {"wording": wording, "ranks": ranks, "METRICS": list(METRICS)}
    return environment.get_template("report.html").render(
        datasets=datasets,
        results=[result for each in datasets.values() for result in each],
        methods=list(dict.fromkeys(method for result in results for method in result.scores)),
        ranking=ranking,
        diagram=ranking and _diagram(ranking),
        figures=figures,
        omitted=omitted,
        config=yaml.safe_dump(_public(config), allow_unicode=True, sort_keys=False, default_flow_style=None),
    )


def _figures(results: list[Result]) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Each result's images by kind, and the kinds that there was no room for."""
    files = {r.name: {path.stem: path for path in (r.figures / "embedded").glob("*.svg")} for r in results}
    present = {kind for each in files.values() for kind in each}
    kinds = [*(kind for kind in KEPT_LONGEST if kind in present), *sorted(present - set(KEPT_LONGEST))]
    total, omitted = 0, []
    for kind in kinds:
        total += sum(each[kind].stat().st_size for each in files.values() if kind in each)
        if total > FIGURE_BYTES:
            omitted.append(kind)
    images = {
        name: {kind: _image(path.read_bytes()) for kind, path in each.items() if kind not in omitted}
        for name, each in files.items()
    }
    return images, omitted


def _diagram(ranking: ranks.Ranking) -> str:
    # Imported here so that a report on one data set does without Matplotlib.
    from secateur.figures.critical_difference import critical_difference
    from secateur.figures.sheet import Sheet, styled

    with styled(font_size=9):
        sheet = Sheet("", width=6.5)
        critical_difference(sheet, ranking.ranks, ranking.difference)
        return _image(sheet.files(["svg"])["svg"])


def _image(svg: bytes) -> str:
    """As an image rather than inline, so that the ids and styles of different figures cannot clash."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode("ascii")


def _best(scores: Iterable[float], metric: str) -> float:
    return (max if METRICS[metric].higher_is_better else min)(filter(math.isfinite, scores), default=math.nan)


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_public(each) for each in value]
    return URL_SECRETS.sub("", value) if isinstance(value, str) and "://" in value else value
