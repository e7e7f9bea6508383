import numpy as np
import pandas as pd
import pytest
from projects import Project, table
from sklearn import metrics

from secateur.evaluation import mistakes
from secateur.scoring.labels import Labels
from secateur.scoring.metrics import METRICS


def test_confusion_and_classes_match_scikit_learn():
    random = np.random.default_rng(0)
    y, answers, weight = random.integers(4, size=300), random.integers(3, size=300), random.random(300)
    labels, names = Labels(y, weight, 4), list("abcd")
    cells = pd.DataFrame(mistakes.confusion(labels, answers, names))
    for column, weights in (("rows", None), ("weight", weight)):
        matrix = cells.pivot(index="actual", columns="predicted", values=column)
        np.testing.assert_allclose(matrix, metrics.confusion_matrix(y, answers, sample_weight=weights)[:, :3])
    found = pd.DataFrame(mistakes.by_class(labels, answers, names))
    precision, recall, _, support = metrics.precision_recall_fscore_support(
        y, answers, sample_weight=weight, zero_division=np.nan
    )
    np.testing.assert_allclose(found.precision, precision)
    np.testing.assert_allclose(found.recall, recall)
    np.testing.assert_allclose(found.lift, precision * weight.sum() / support)


@pytest.mark.parametrize("power", [1, 30, 0.01])
def test_thresholds_follow_the_probabilities_and_match_scikit_learn(power):
    random = np.random.default_rng(0)
    probability, weight = random.random(4000) ** power, random.random(4000)
    y = (random.random(4000) < probability).astype(int)
    rows = mistakes.by_threshold(Labels(y, weight, 2), probability[:, None], 0.123, METRICS["f1"])
    assert [row["threshold"] for row in rows if row["shipped"]] == [0.123]
    for share in (0.02, 0.1, 0.5):
        assert min(abs(row["flagged"] - share) for row in rows) < 0.011
    for row in rows:
        flagged = probability > row["threshold"]
        expected = metrics.precision_recall_fscore_support(y, flagged, sample_weight=weight, average="binary")
        assert (row["precision"], row["recall"], row["f1"]) == pytest.approx(expected[:3])
        assert row["lift"] == pytest.approx(expected[0] / np.average(y, weights=weight))


def test_residuals_show_a_bias_and_a_spread_that_grow_with_the_prediction():
    random = np.random.default_rng(0)
    predicted = random.uniform(0, 10, 100_000)
    actual = predicted + predicted * random.normal(0.5, 1, len(predicted))
    overall, *groups = mistakes.residuals(Labels(actual, np.ones(len(actual)), 0), predicted)
    assert overall["absolute_p50"] == pytest.approx(metrics.median_absolute_error(actual, predicted), 1e-3)
    assert groups[-1]["predicted"] == pytest.approx(9.5, 0.01)
    assert groups[-1]["p50"] == pytest.approx(9.5 * 0.5, 0.08)
    assert groups[-1]["p95"] == pytest.approx(9.5 * (0.5 + 1.645), 0.03)


def test_a_run_writes_a_confusion_matrix_of_its_labelled_rows_that_agrees_with_the_verdict(tmp_path):
    frame = table(rows=160)
    frame.loc[:9, "target"] = None
    project = Project(tmp_path, frame, branches=["rse"]).inline("tables")
    cells = pd.read_csv(project.stages["evaluate"] / "confusion.csv")
    assert cells.groupby("actual").rows.sum().to_dict() == frame.target.value_counts().to_dict()
    wrong = cells.rows[cells.actual != cells.predicted].sum()
    assert wrong / 150 == pytest.approx(project.findings.verdict.score, abs=0.003)
