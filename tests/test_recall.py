"""A new row that equals training rows learns from their targets, and no other row does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from exported import assert_exported
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from projects import Project, table

import secateur
from secateur import SelectiveEnsembleClassifier, SelectiveEnsembleRegressor
from secateur.model.recall import MODULUS, fingerprints

LINEAR = [{"family": "logistic_regression"}, {"family": "ridge"}]
COLUMNS = ["a", "b", "c", "colour"]


def originals(labels, seed=0):
    frame, random = table(200, labels, seed), np.random.default_rng(seed)
    return frame.assign(b=frame.b.mask(random.random(200) < 0.1), colour=random.choice(["red", "blue"], 200))


def twice(frame):
    return pd.concat([frame, frame[:100]], ignore_index=True)


@pytest.fixture
def fit(save):
    def fit(frame, groups=None, **options):
        kind = SelectiveEnsembleRegressor if frame.target.dtype == float else SelectiveEnsembleClassifier
        estimator = kind(str(save(yaml.safe_dump(LINEAR), "pool.yaml")), **options)
        return estimator.fit(frame[COLUMNS], frame.target, groups=groups).model_

    return fit


def forgetful(model):
    return replace(model, predictor=replace(model.predictor, recall=None))


@pytest.mark.parametrize("labels", [(), ("no", "yes"), ("x", "y", "z")])
def test_true_copies_are_recalled_everywhere_and_new_rows_keep_the_blend(labels, fit, tmp_path):
    known, new = originals(labels), originals(labels, seed=1)
    fit(twice(known)).save(tmp_path / "model")
    model = secateur.load(tmp_path / "model")
    assert model.training_rows == {"recall": 200}
    if labels:
        np.testing.assert_array_equal(model.predict(known), known.target)
    else:
        errors = [(each.predict(known) - known.target).abs().max() for each in (model, forgetful(model))]
        assert errors[0] < errors[1] / 50
    np.testing.assert_array_equal(model.outputs(new), forgetful(model).outputs(new))
    mixed = pd.concat([known[:20], new[:20]], ignore_index=True)[COLUMNS]
    one_by_one = np.concatenate([model.outputs(row) for row in mixed.to_dict("records")])
    np.testing.assert_allclose(one_by_one, model.outputs(mixed))
    assert_exported(model, mixed)
    reasons = model.explain(mixed).sum(axis=1)
    np.testing.assert_allclose(reasons, model.outputs(mixed).max(axis=1))


def test_a_copy_counts_as_much_as_copies_have_agreed(fit):
    """With a shared error of variance 1 and an own one of variance 4, one copy deserves 1 / (1 + 4)."""
    random = np.random.default_rng(0)
    frame = table(4000, ()).assign(colour="red")
    frame["target"] = frame.a + random.normal(size=4000)
    frame = pd.concat([frame, frame[:3000]], ignore_index=True)
    frame["target"] += 2 * random.normal(size=7000)
    assert fit(frame).predictor.recall.kept.max() == pytest.approx(4 / 5)


def test_nothing_is_recalled_without_need_or_leave(fit):
    known, random = originals(()), np.random.default_rng(0)
    unrelated = twice(known).assign(target=random.normal(size=300))
    assert fit(known).predictor.recall is None
    assert fit(unrelated).predictor.recall is None
    assert fit(twice(known), groups=np.arange(300) % 200 // 4).predictor.recall is None
    assert not fit(twice(known), training_rows=False).training_rows


def test_a_run_scores_recall_only_where_its_test_rows_are_copies(tmp_path):
    noise = originals(("no", "yes")).assign(target=np.random.default_rng(0).choice(["no", "yes"], 200))
    options = {"pool": LINEAR, "branches": ["rse"], "ship": "rse-soft", "metric": "error"}
    folds = Project(tmp_path / "folds", twice(noise), **options).inline("tables")
    assert folds.findings.verdict.score == pytest.approx(0.5, abs=0.12)
    noise.to_csv(tmp_path / "test.csv", index=False)
    tested = Project(
        tmp_path / "file", twice(noise), {"test": str(tmp_path / "test.csv")}, **options
    ).inline()
    assert tested.findings.verdict.score == 0
    assert (tested.table("frontier").error == 0).all()
    np.testing.assert_array_equal(secateur.load(tested.stages["ship"] / "model").predict(noise), noise.target)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(arrays(float, (4, 6), elements=st.floats()))
def test_fingerprints_are_exact_whole_numbers(X):
    factors = np.random.default_rng(0).integers(1, 2**52 / MODULUS / 6, (6, 2))

    def digit(x):
        scaled = float(x) * 1e6
        return (
            int(np.sign(scaled)) * (abs(round(scaled)) % int(MODULUS))
            if np.isfinite(scaled)
            else int(MODULUS)
        )

    expected = [
        [sum(digit(x) * int(f) for x, f in zip(row, own, strict=True)) for own in factors.T] for row in X
    ]
    assert fingerprints(X, np.full(6, 1e6), factors.astype(float)).tolist() == expected
