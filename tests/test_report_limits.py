"""A setting copied from the report's table of faster models ships the model that its row describes."""

import pytest
import yaml
from pages import Page, report_of
from projects import POOL, Project, table

import secateur
from secateur.cli.main import _parser
from secateur.report.numbers import number, rough

WIDER_POOL = [*POOL, {"family": "decision_tree", "grid": {"max_depth": [2, 5]}}, {"family": "xgboost"}]


@pytest.mark.parametrize(
    ("labels", "config"),
    [
        ((), {"branches": ["rse"]}),
        pytest.param(("no", "yes"), {"metric": "f1"}, marks=pytest.mark.slow),
        pytest.param(("no", "yes"), {"metric": "auc", "ship": "greedy"}, marks=pytest.mark.slow),
        pytest.param(("a", "b", "c"), {"selection": {"lams": [8], "max_models": 2}}, marks=pytest.mark.slow),
        pytest.param((), {"metric": "mae", "branches": ["rse"]}, marks=pytest.mark.slow),
    ],
)
def test_each_row_ships_what_it_describes(tmp_path, labels, config):
    project = Project(tmp_path, table(300, labels), pool=WIDER_POOL, **config)
    shown = Page(report_of(project))
    first, shipped_score = dict(project.config), project.findings.verdict.score
    rows = shown.tables["Setting"]
    offered = [(row, under) for row, (under,) in zip(rows[::2], rows[1::2], strict=True) if ": " in row[0]]
    assert len(offered) >= 2
    for (line, score, size, time), options in offered:
        settings = yaml.safe_load(line.replace(" ship:", "\nship:"))
        words = options.split()[: 2 * len(settings)]
        assert vars(_parser().parse_args(["run", "table.csv", *words])).items() >= settings.items()

        ship = settings.pop("ship", first.get("ship", "auto"))
        selection = {"lams": first["selection"]["lams"], **settings} if settings else first["selection"]
        project.config = {**first, "ship": ship, "selection": selection}
        verdict, model = project.inline().findings.verdict, secateur.load(project.model)
        assert (number(verdict.score, shipped_score), rough(verdict.latency)) == (score, time), line
        assert str(verdict.size) == size.split()[0], line
        if "term" not in size:
            listed = shown.text.partition("The members of each")[2].partition(f"{line} ")[2]
            assert set(listed[: len("; ".join(model.members))].split("; ")) == set(model.members), line
