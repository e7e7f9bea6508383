"""No test label reaches a choice, and folds keep to their rule at every level."""

import numpy as np
import pandas as pd
import pytest
from messy_tables import EVERY_KIND, messy
from projects import TINY, Project, table
from sklearn.model_selection import StratifiedKFold

from secateur.cache.task import read_result
from secateur.methods.grafts import FormulaRows
from secateur.workflow.stages.matrix import load_matrix

METHODS = ["constant", "best-single", "average-all", "greedy", "stacking", "rse", "rse-w", "rse-soft"]
FORMULAS = ["grafting", "grafting-rows", "grafting-features"]
COMPARED = {**TINY["grafting"], "comparisons": True}


def choices(project, fold):
    """All that was decided for a fold, and its predictions."""
    branches = [read_result(project.stages[stage]) for stage in ("weights", "averages", "comparisons")]
    outcomes = [o for branch in branches for o in branch.outcomes if o.split == fold]
    weights = project.table("weights")
    return (
        {o.method: (o.test.tolist(), o.fit.decision, o.fit.size, o.fit.tags) for o in outcomes},
        weights[weights.fold == fold].to_numpy().tolist(),
        project.findings.verdict.chosen[int(fold)],
    )


def levels(dataset):
    """(training rows, held-out rows) of every outer fold, inner fold, tuning set and selection fold."""
    folds = dataset.folds
    for split in folds.splits:
        yield from ((folds.rows(a), folds.rows(b)) for a, b in (*split.inner, (split.train, split.test)) if b)
        part, rows = FormulaRows(dataset.view(split)), folds.held_rows(split)
        yield from ((part.rows[a], part.rows[b]) for a, b in (part.tuning, *part.table.folds))
        cells = folds.cells(rows)
        yield from ((rows[cells < cell], rows[cells == cell]) for cell in range(1, cells.max() + 1))


@pytest.mark.parametrize(("labels", "metric"), [(("no", "yes"), "f1"), ("abc", "error"), ((), "rmse")])
def test_changing_a_folds_test_labels_changes_none_of_its_choices(tmp_path, labels, metric):
    frame = table(240, tuple(labels)).assign(part=np.arange(240) % 3)
    changed = frame.copy()
    changed.loc[frame.part == 1, "target"] = np.random.default_rng(0).choice(frame.target, 80)
    first, second = (
        Project(tmp_path / name, data, {"fold": "part"}, metric=metric, grafting=COMPARED).inline("tables")
        for name, data in (("first", frame), ("second", changed))
    )
    assert choices(first, "1") == choices(second, "1")
    assert choices(first, "0") != choices(second, "0")


@pytest.mark.parametrize("labels", [("no", "yes"), ()])
def test_derived_columns_and_early_stopping_see_no_test_label(tmp_path, monkeypatch, labels):
    monkeypatch.setattr("secateur.pool.objective.WATCHED_FROM", 50)
    frame = messy(300, labels).assign(part=np.arange(300) % 3)
    changed = frame.copy()
    changed.loc[frame.part == 1, "target"] = np.random.default_rng(0).choice(frame.target, 100)

    def predictions(name, data):
        """Every member's, for the inner and the test rows of each fold."""
        project = Project(tmp_path / name, data, {"fold": "part"}, pool=EVERY_KIND, branches=["rse"])
        pool, values = load_matrix(project.inline("tables").stages["matrix"])
        assert not pool.failures
        folds = project.dataset.folds
        return [values[:, folds.positions((*s.inner, (s.train, s.test)))] for s in folds.outer]

    first, second = predictions("first", frame), predictions("second", changed)
    np.testing.assert_array_equal(first[1], second[1])
    assert (first[0] != second[0]).any(axis=(1, 2)).all()


def test_with_shuffled_labels_no_method_beats_chance(tmp_path):
    frame = table(1200)
    frame["target"] = np.random.default_rng(1).permutation(frame.target)
    summary = Project(tmp_path, frame, grafting=COMPARED).inline("tables").table("summary")
    assert set(summary.method) == {
        *METHODS,
        *FORMULAS,
        "grafting-online",
        "grafting-batch",
        "bayes-point",
        "logistic-regression",
        "svm",
    }
    # Three standard errors of a coin's error rate.
    assert summary.error.min() > 0.5 - 3 * 0.5 / 1200**0.5


def test_outer_folds_are_scikit_learns_stratified_ones(tmp_path):
    project = Project(tmp_path, seed=3).inline("tables")
    folds, y = project.dataset.folds, table().target
    expected = [test.tolist() for _, test in StratifiedKFold(3, shuffle=True, random_state=3).split(y, y)]
    assert [folds.rows(split.test).tolist() for split in folds.outer] == expected
    summary = project.table("summary").set_index("method")
    assert list(summary.index) == METHODS + FORMULAS
    assert summary.error["rse-soft"] < 0.25 and summary.error["grafting"] < 0.2


@pytest.mark.parametrize("folds", [2, 4])
def test_groups_stay_together_at_every_level(tmp_path, folds):
    group = np.random.default_rng(0).integers(40, size=150)
    project = Project(tmp_path, table().assign(shop=group), {"group": "shop"}, folds=folds).inline()
    assert all(not set(group[train]) & set(group[held]) for train, held in levels(project.dataset))
    assert "shop" not in project.dataset.schema.names


def test_time_ordered_folds_never_train_on_the_future(tmp_path):
    day = np.random.default_rng(0).integers(60, size=150)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    project = Project(tmp_path, table().assign(day=dates.strftime("%d %b %Y")), {"time": "day"}).inline()
    assert all(day[train].max() < day[held].min() for train, held in levels(project.dataset))


def test_a_test_file_is_scored_and_never_trained_on(tmp_path):
    project = Project(tmp_path, dataset={"test": "test.csv"})
    table(60, seed=1).to_csv(tmp_path / "test.csv", index=False)
    dataset = project.inline().dataset
    assert dataset.folds.rows(dataset.folds.outer[0].test).tolist() == list(range(150, 210))
    assert all(train.max() < 150 for train, _ in levels(dataset))
    assert dataset.folds.rows(dataset.folds.final.train).max() < 150


def test_rows_of_weight_zero_count_for_nothing(tmp_path):
    frame = table().assign(w=np.arange(150) % 5)
    flipped = frame.assign(target=frame.target.where(frame.w > 0, "no"))
    first, second = (
        Project(tmp_path / name, data, {"weight": "w"}).inline("tables").table("summary")
        for name, data in (("first", frame), ("second", flipped))
    )
    pd.testing.assert_frame_equal(first, second)


def test_rows_without_a_label_join_the_graph(tmp_path):
    frame = table()
    frame.loc[::3, "target"] = None
    project = Project(tmp_path, frame).inline()
    assert any(note.startswith("50 rows have no label") for note in project.findings.notes)
    assert len(read_result(project.stages["graph"])["final"].laplacian) == 150


def test_the_literal_solver_gives_the_same_summary(tmp_path):
    fast, literal = (
        Project(tmp_path, branches=["rse"], selection={"lams": [2], "solver": solver})
        .inline("tables")
        .table("summary")
        for solver in ("active-set", "clarabel")
    )
    assert fast.log_loss.iloc[-1] == pytest.approx(literal.log_loss.iloc[-1], rel=1e-3)


def test_the_config_picks_a_point_on_the_frontier(tmp_path):
    project = Project(tmp_path, branches=["rse"], selection={"max_models": 2}).inline("tables")
    ours, frontier = project.table("summary").iloc[-1], project.table("frontier")
    point = frontier[(frontier.budget == "max_models") & (frontier.limit == 2)].iloc[0]
    assert project.findings.verdict.size <= 2
    assert (ours.error, ours["size"]) == (point.error, point["size"])
    timed = frontier[frontier.budget == "max_latency"]
    assert len(timed) and (timed.latency <= timed.limit).all()
    limit = float(timed.limit.median())
    quick = Project(tmp_path, branches=["rse"], selection={"max_latency": limit}).inline("tables")
    assert quick.findings.verdict.latency <= limit
