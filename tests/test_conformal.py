"""Regression intervals hold their level, and are wide where rows are hard."""

import io

import numpy as np
import pandas as pd
import pytest
from projects import ROOT, Project, table
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from secateur import GraftingRegressor, InputError, SelectiveEnsembleRegressor, load
from secateur.cli.main import main
from secateur.model.intervals import Intervals


def uneven(rows, seed):
    """The noise grows tenfold with `b`, which does not move the mean."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(size=(rows, 3)), columns=list("abc"))
    return frame.assign(target=4 * frame.a + (0.2 + 1.8 * frame.b**2) * random.normal(size=rows))


def inside(bounds, y):
    return (bounds[:, 0] <= y) & (y <= bounds[:, 1])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    frame = uneven(1500, 0).assign(row=[f"r{row}" for row in range(1500)])
    frame.loc[7, "target"] = None
    return Project(tmp_path_factory.mktemp("uneven"), frame, {"id": "row"}, branches="rse").inline()


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_hold_their_level_in_easy_and_hard_rows(project, level):
    new = uneven(8000, 1)
    bounds = load(project.model).predict_interval(new, level)
    held, width = inside(bounds, new.target), bounds[:, 1] - bounds[:, 0]
    assert held.mean() == pytest.approx(level, abs=0.03)
    assert held[new.b > 0.8].mean() > level - 0.1
    assert width[new.b > 0.8].mean() > 3 * width[new.b < 0.2].mean()


def test_a_run_writes_each_test_rows_prediction_and_its_interval(project):
    written, source = pd.read_csv(project.stages["evaluate"] / "predictions.csv"), uneven(1500, 0)
    assert list(written) == ["row", "fold", "actual", "row_id", "prediction", "lower", "upper"]
    assert written.row.tolist() == list(range(1, 1501)) and written.row_id[1499] == "r1499"
    known = written.drop(index=7)
    np.testing.assert_allclose(known.actual, source.target.drop(index=7))
    rmse = ((known.prediction - known.actual) ** 2).groupby(known.fold).mean() ** 0.5
    assert rmse.mean() == pytest.approx(project.findings.verdict.score) and np.isnan(written.actual[7])
    stated = project.table("coverage").query("level == 0.9 and group == 'all'").coverage.item()
    assert stated == pytest.approx(inside(known[["lower", "upper"]].to_numpy(), known.actual).mean())


def test_a_run_on_classes_writes_labels_and_probabilities(tmp_path):
    project = Project(tmp_path, branches="rse").inline("tables")
    written = pd.read_csv(project.stages["evaluate"] / "predictions.csv")
    assert list(written) == ["row", "fold", "actual", "prediction", "probability_no", "probability_yes"]
    assert written.actual.tolist() == table().target.tolist()
    wrong = (written.prediction != written.actual).groupby(written.fold).mean()
    assert wrong.mean() == pytest.approx(project.findings.verdict.score)


@pytest.mark.parametrize("count", [19, 40, 200])
def test_the_bounds_are_the_conformal_order_statistics(count):
    random, held = np.random.default_rng(count), []
    for _ in range(300):
        bounds = Intervals(np.sort(random.standard_cauchy(count)))(None, np.zeros(50), 0.9)
        held.append(inside(bounds, random.standard_cauchy(50)).mean())
    assert np.mean(held) == pytest.approx(1 - 2 * ((count + 1) // 20) / (count + 1), abs=0.012)


def test_an_estimator_of_the_users_own_members_has_intervals():
    frame, new = uneven(1000, 0), uneven(4000, 1)
    model = SelectiveEnsembleRegressor([("ridge", Ridge())]).fit(frame[list("abc")], frame.target)
    assert inside(model.predict_interval(new), new.target).mean() == pytest.approx(0.9, abs=0.03)


def test_intervals_that_cannot_be_had_are_refused_with_the_cause(project):
    frame = uneven(30, 0)
    X, y = frame[list("abc")], frame.target
    with pytest.raises(InputError, match="between 0 and 1"):
        load(project.model).predict_interval(X, 90)
    with pytest.raises(InputError, match=r"at most 0\.935"):
        SelectiveEnsembleRegressor([("ridge", Ridge())]).fit(X, y).predict_interval(X, 0.99)
    with pytest.raises(InputError, match="without held-out rows"):
        SelectiveEnsembleRegressor(RandomForestRegressor(5, random_state=0)).fit(X, y).predict_interval(X)
    with pytest.raises(InputError, match="for regression"):
        load(ROOT / "tests/saved/version-1/binary").bounds(X, np.zeros((30, 1)), 0.9)


def test_predict_adds_intervals_and_takes_a_threshold(project, tmp_path, capsys):
    def predict(model, frame, *options, code=0):
        frame.to_csv(tmp_path / "new.csv", index=False)
        assert main(["predict", str(model), str(tmp_path / "new.csv"), *options]) == code
        said = capsys.readouterr()
        return said.err if code else pd.read_csv(io.StringIO(said.out))

    new = uneven(20, 1)
    written = predict(project.model, new, "--interval", "0.8")
    np.testing.assert_allclose(written[["lower", "upper"]], load(project.model).predict_interval(new, 0.8))
    assert "two classes" in predict(project.model, new, "--threshold", "0.3", code=2)

    classifier = Project(tmp_path / "classes", branches="rse").inline().model
    capsys.readouterr()
    written = predict(classifier, table(), "--threshold", "0.1")
    assert ((written.prediction == "yes") == (written.probability_yes > 0.1)).all()
    assert ((written.probability_yes > 0.1) & (written.probability_yes < 0.5)).any()
    assert "from 0 to 1" in predict(classifier, table(), "--threshold", "30", code=2)
    assert "for regression" in predict(classifier, table(), "--interval", "0.9", code=2)


def test_a_formula_is_not_flattered_by_choosing_among_many_columns():
    coverage = []
    for seed in (1, 3, 4):
        X, y = make_friedman1(1200, 400, noise=3, random_state=seed)
        model = GraftingRegressor(basis="hinges").fit(X[:200], y[:200])
        coverage.append(inside(model.predict_interval(X[200:]), y[200:]).mean())
    assert 0.87 < np.mean(coverage) < 0.95
