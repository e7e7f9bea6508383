"""Copies of a row share a fold, and natural repeats do not."""

import numpy as np
import pandas as pd
import pytest
import yaml
from projects import Project, table
from scipy import sparse

from secateur import SelectiveEnsembleClassifier, load
from secateur.split.assignment import Dealer
from secateur.split.copies import find_copies, row_keys

MEMORISERS = [
    {"family": "logistic_regression"},
    {"family": "knn", "grid": {"n_neighbors": [1, 15, 30]}},
    {"family": "decision_tree"},
]


def run(folder, frame, **dataset):
    return Project(folder, frame, dataset, pool=MEMORISERS, branches="rse").inline()


def levels(random, rows, counts):
    return np.column_stack([random.integers(count, size=rows) for count in counts]).astype(float)


def tables(kind, random):
    if kind == "continuous":
        return random.normal(size=(500, 4))
    if kind == "one column":
        return random.normal(size=(500, 1))
    if kind == "beside a nearly constant column":
        return np.column_stack([random.normal(size=(500, 3)), random.random(500) < 0.02])
    if kind == "many discrete columns":
        return levels(random, 500, [3] * 12)
    if kind == "few discrete columns":
        return levels(random, 800, [2, 3, 4])
    if kind == "a half-filled space":
        return levels(random, 800, [10, 12, 15])
    if kind == "one-hot":
        return np.hstack([np.eye(5)[random.integers(5, size=800)] for _ in range(4)])
    latent = random.normal(size=(800, 1))
    return (latent + 0.7 * random.normal(size=(800, 4))).round()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "kind", ["continuous", "one column", "beside a nearly constant column", "many discrete columns"]
)
@pytest.mark.parametrize("repeats", [2, 6, "some"])
def test_copies_are_found(kind, repeats, seed):
    random = np.random.default_rng(seed)
    X = tables(kind, random)
    origin = np.arange(len(X)).repeat(1 + (random.random(len(X)) < 0.1) if repeats == "some" else repeats)
    copies = find_copies(X[origin])
    assert (copies == copies[np.searchsorted(origin, origin)]).all()
    assert len(np.unique(copies)) == len(np.unique(X, axis=0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["few discrete columns", "a half-filled space", "one-hot", "correlated"])
def test_natural_repeats_are_not_copies(kind, seed):
    X = tables(kind, np.random.default_rng(seed))
    assert len(np.unique(X, axis=0)) < 0.9 * len(X)
    assert find_copies(X) is None and find_copies(sparse.csr_array(X)) is None


def test_keys_tell_rows_apart_beside_a_huge_column():
    X = np.array([[1e30, 1, 0], [1e30, 2, 0], [1e30, 1, -0.0], [1e30, 0, 1], [np.nan, 1, 0], [-np.nan, 1, 0]])
    assert pd.factorize(row_keys(X))[0].tolist() == [0, 1, 0, 2, 3, 3]
    np.testing.assert_array_equal(row_keys(sparse.csr_array(X)), row_keys(X))


def test_copies_are_dealt_by_class_and_join_their_groups():
    copies = np.tile(np.arange(100), 2)
    y, rows = (copies < 10).astype(float), np.arange(200)
    fold = Dealer(y, True, 0, copies=copies).deal(rows, 5)
    assert (fold[:100] == fold[100:]).all() and np.bincount(fold, y).tolist() == [4] * 5
    fold = Dealer(y, True, 0, groups=rows // 4, copies=copies).deal(rows, 5)
    assert (fold[:100] == fold[100:]).all() and (fold[::4].repeat(4) == fold).all()


def test_a_few_copies_leave_the_other_rows_in_scikit_learns_folds():
    copies = np.concatenate([np.arange(195), np.arange(5)])
    y, rows = (copies % 3 == 0).astype(float), np.arange(200)
    fold, plain = (Dealer(y, True, 0, copies=each).deal(rows, 5) for each in (copies, None))
    np.testing.assert_array_equal(fold, plain[copies])


@pytest.mark.parametrize("dataset", [{}, {"holdout": [600, 200, 400]}])
def test_random_labels_with_each_row_twice_score_chance(tmp_path, dataset):
    frame = table(600).assign(target=np.random.default_rng(1).choice(["no", "yes"], 600))
    project = run(tmp_path, pd.concat([frame, frame]).sample(frac=1, random_state=0), **dataset)
    # Three standard errors of a coin's error rate, on the distinct test rows.
    assert project.findings.verdict.score > 0.5 - 1.5 / (200 if dataset else 600) ** 0.5
    said = (project.stages["evaluate"] / "verdict.txt").read_text()
    assert "600 of the 1,200 rows repeat" in said


def test_accidental_copies_ship_as_good_a_model(tmp_path):
    frame, new = table(400), table(3000, seed=1)
    frame["target"] = frame.target.where(frame.index % 5 > 0, frame.target.map({"no": "yes", "yes": "no"}))
    copied = pd.concat([frame, frame.sample(frac=0.7, random_state=0)])
    clean, dirty = (
        np.mean(load(run(tmp_path / name, rows).model).predict(new) != new.target)
        for name, rows in (("clean", frame), ("dirty", copied))
    )
    estimator = SelectiveEnsembleClassifier(str(pool_file(tmp_path)))
    estimator.fit(copied.drop(columns="target"), copied.target)
    assert max(dirty, 1 - estimator.score(new.drop(columns="target"), new.target)) < clean + 0.03


def pool_file(folder):
    (folder / "pool.yaml").write_text(yaml.safe_dump(MEMORISERS))
    return folder / "pool.yaml"


def test_a_table_of_few_discrete_columns_keeps_its_score(tmp_path):
    random = np.random.default_rng(0)
    X = levels(random, 600, [3, 4, 4]).astype(int)
    truth = random.integers(2, size=(3, 4, 4))[tuple(X.T)]
    frame = pd.DataFrame(X, columns=list("abc")).assign(target=truth ^ (random.random(600) < 0.05))
    findings = run(tmp_path, frame).findings
    assert findings.verdict.score < 0.1 and any("natural" in note for note in findings.notes)


def test_copies_across_the_users_own_split_are_counted(tmp_path):
    frame = table(90)
    findings = run(
        tmp_path, pd.concat([frame, frame]).assign(part=np.arange(180) // 60), fold="part"
    ).findings
    assert any("180 test rows have a copy" in note for note in findings.notes)
