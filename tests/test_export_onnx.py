"""ONNX Runtime, given raw columns, predicts what the model does."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

import numpy as np
import onnx
import pandas as pd
import pytest
from exported import assert_exported, feed, session_of
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import ROOT
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import SVC
from test_model_conversion import CLASSIFIERS, CLASSIFIERS_OF_GAPS, REGRESSORS, problem, shipped

from secateur import InputError, load
from secateur.cli.main import main
from secateur.export.onnx.writing import to_onnx
from secateur.model.blend import Blend, MemberScale
from secateur.model.ensemble import Ensemble
from secateur.model.features import Features
from secateur.model.fit import Fit, MeanFit, output_width
from secateur.model.layers import Layers
from secateur.pool.fitting import fit_recipe
from secateur.pool.sample import fit_weighted
from secateur.pool.spec import Recipe
from secateur.scoring.decision import Decision
from secateur.shipping.model import Model
from secateur.tables.schema import Column, Schema
from secateur.tables.target import Target

pytestmark = pytest.mark.filterwarnings(
    "ignore:Column 'town'", "ignore::sklearn.exceptions.ConvergenceWarning"
)

STAGES = [{"n_estimators": n} for n in (7, 2, 4)]
VOTERS = [{"n_neighbors": k, "weights": w} for k, w in ((1, "uniform"), (9, "distance"), (4, "uniform"))]
RECIPES = [
    Recipe("xgboost", {"max_depth": 3}, STAGES),
    Recipe("xgboost", {"booster": "dart", "rate_drop": 0.3, "missing": 0}, STAGES[1:]),
    Recipe("extra_trees", {}, STAGES, "rank"),
    Recipe("random_forest", {"min_samples_leaf": 4}, STAGES),
    Recipe("knn", {}, VOTERS),
    Recipe("knn", {"p": 1}, VOTERS, "rank"),
    Recipe("svm", {}, [{"C": 1}, {"C": 10}]),
    Recipe("svm", {"kernel": "laplacian"}, [{"C": 3}], "rank"),
    Recipe("svm", {"kernel": "matern"}, [{"C": 3}]),
    Recipe("mlp", {"max_iter": 5, "hidden_layer_sizes": [6, 4]}, [{}]),
]
GAUSSIANS = [
    Recipe("sklearn.naive_bayes.GaussianNB", {}, [{}]),
    Recipe(
        "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis",
        {"solver": "eigen", "shrinkage": 0.1},
        [{}],
    ),
]


def orders(rows, seed):
    """Numbers that repeat, so that distances tie and values sit on thresholds; gaps, categories and dates."""
    random = np.random.default_rng(seed)
    moments = pd.Timestamp("2023-11-01") + pd.to_timedelta(random.integers(0, 5000, rows), "h")
    frame = pd.DataFrame(
        {
            "size": random.integers(0, 5, rows).astype(float),
            "price": random.lognormal(size=rows).round(1),
            "town": random.choice(["Bath", "York", "Zoë's"], rows),
            "member": random.choice(["yes", "no"], rows),
            "when": moments.strftime("%Y-%m-%d %H:%M"),
        }
    )
    signal = (
        frame["size"] * (frame.town == "Bath")
        + frame.price
        + moments.day_of_week / 3
        + random.normal(size=rows)
    )
    return frame.mask(random.random(frame.shape) < 0.1), signal.to_numpy()


def target_of(classes):
    task = "regression" if not classes else "binary" if classes == 2 else "multiclass"
    return Target("y", task, [f"class {code}" for code in range(classes)])


def ensemble_model(data, y, classes, recipes, **blend):
    schema = Schema.infer(data)
    X, y = schema.matrix(data), y.argsort().argsort() * classes // len(y) if classes else y
    rows = [np.arange(len(y))] * (len(recipes) - 1) + [np.flatnonzero(y != 1)]
    fits = [
        fit_recipe(recipe, X[own], y[own], 1.0 + own % 3, classes, list(schema.categories), 0)
        for recipe, own in zip(recipes, rows, strict=True)
    ]
    count = sum(len(fit.names) for fit in fits)
    predictor = Ensemble(tuple(fits), Blend([1 / count] * count, **blend))
    return Model("test", schema, target_of(classes), [], Decision(0.4), predictor)


@pytest.fixture(scope="module", params=[0, 2, 3, 12])
def model(request):
    classes, random = request.param, np.random.default_rng(0)
    model = ensemble_model(*orders(240, 0), classes, (GAUSSIANS if classes else []) + RECIPES)
    if not classes:
        return model
    blend, outputs = model.predictor.blend, output_width(classes)
    count = len(blend.weights)
    scale = MemberScale(
        random.random(count) < 0.5, random.random(count) < 0.2, [0.8] * count, [[0.1] * outputs] * count
    )
    coefficients = [1, *random.normal(0, 0.1, 2 + 2 * count)]
    blend = replace(blend, coefficients=coefficients, bias=random.normal(size=outputs).tolist(), scale=scale)
    decision = Decision(0.4, None if classes == 2 else random.dirichlet([9] * classes).tolist())
    return replace(model, predictor=replace(model.predictor, blend=blend), decision=decision)


@pytest.fixture(scope="module")
def session(model):
    onnx.checker.check_model(onnx.load_from_string(to_onnx(model)), full_check=True)
    return session_of(model)


def test_training_rows_and_new_ones(model, session):
    assert_exported(model, pd.concat([orders(240, 0)[0], orders(300, 1)[0]]), session)


def test_no_rows_give_no_predictions(model, session):
    assert session.run(["prediction"], feed(session, orders(5, 0)[0][:0]))[0].shape == (0,)


NUMBERS = (
    st.none()
    | st.integers(-1, 6).map(float)
    | st.floats(-1e35, 1e35)
    | st.floats(0, 9).map(lambda x: round(x, 1))
)
ZONES = st.none() | st.integers(-47, 47).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
MOMENTS = st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1), timezones=ZONES)
DATES = st.sampled_from([None, "NA", "2024-02-29", "1900-03-01", "2000-02-29T23:59:59Z"]) | st.builds(
    datetime.isoformat, MOMENTS, st.sampled_from("T "), st.sampled_from(["minutes", "seconds", "auto"])
)
ROW = {
    "size": NUMBERS,
    "price": NUMBERS,
    "town": st.sampled_from([None, "Bath", "YORK", " York", "Zoë's", "Hull", "N/A"]),
    "member": st.sampled_from([None, "yes", "No"]),
    "when": DATES,
}


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(rows=st.lists(st.fixed_dictionaries(ROW), min_size=1, max_size=5))
def test_any_rows(model, session, rows):
    assert_exported(model, pd.DataFrame(rows, dtype=object), session)


def echo(column):
    """A model whose probabilities give away the matrix that it was given."""
    width = len(column.names)
    weights = np.eye(width, width + 2) * 1e-5
    fit = Fit(
        ("echo",),
        width + 2,
        Features(width),
        Layers((weights,), (np.zeros(width + 2),)),
        tuple(range(width + 2)),
    )
    return Model(
        "echo", Schema([column], [column.name]), target_of(width + 2), [], Decision(), Ensemble.of(fit)
    )


def test_every_part_of_a_date():
    model = echo(Column("when", "date", ["days", "month", "day", "weekday", "hour"]))
    session, random = session_of(model), np.random.default_rng(0)
    moments = pd.DatetimeIndex(random.integers(-8e9, 6e9, 5000).astype("datetime64[s]"))
    days = (moments - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)
    expected = np.column_stack([days, moments.month, moments.day, moments.day_of_week, moments.hour])
    local = (moments + pd.Timedelta(hours=5.5)).strftime("%Y-%m-%dT%H:%M:%S+05:30")
    for text in (moments.strftime("%Y-%m-%d %H:%M:%S"), local):
        found = session.run(["probabilities"], {"when": text.to_numpy(object)})[0]
        np.testing.assert_allclose(1e5 * found[:, :5], expected, atol=1e-8)
    with pytest.raises(Exception, match="Cast"):
        session.run(None, {"when": np.array(["01/02/2024"], object)})


@pytest.mark.parametrize("cells", [["b, A a! zz é", "", "null", "c-b-a É", "é"], [""]])
def test_a_texts_words(cells):
    column = Column("note", "text", ["a", "b", "c", "é", "null"], width=3)
    model = echo(column)
    found = session_of(model).run(["probabilities"], {"note": np.array(cells, object)})[0]
    # A gap spreads to the whole row, so only full rows show their codes.
    expected = model.schema.matrix({"note": cells}) @ np.eye(3)
    np.testing.assert_allclose(1e5 * found[:, :3], expected)


@pytest.mark.parametrize("classes", [0, 3])
def test_a_sparse_model(classes):
    X, new = (sparse.random(rows, 15, 0.4, "csr", random_state=rows) for rows in (90, 40))
    recipes = [recipe for recipe in RECIPES if recipe.scaling == "standard"]
    model = ensemble_model(X, X @ np.arange(15.0), classes, recipes)
    assert_exported(model, pd.DataFrame(30 * new.toarray() ** 9, columns=model.schema.names))


@pytest.mark.parametrize(("classes", "blend"), [(0, "logarithmic"), (2, "votes"), (3, "votes")])
def test_means_of_fits_and_other_blends(classes, blend):
    data, y = orders(90, 0)
    model = ensemble_model(data, y, classes, [RECIPES[0]] * 2)
    mean = MeanFit.of(fit if classes else replace(fit, log_target=True) for fit in model.predictor.fits)
    assert_exported(
        replace(model, predictor=Ensemble((mean,), Blend([0.25, 0.3, 0.45], **{blend: True}))), data
    )


@pytest.mark.filterwarnings("ignore:.*prob:FutureWarning")
@pytest.mark.parametrize(
    ("classes", "estimators"),
    [(0, REGRESSORS), (2, CLASSIFIERS), (3, [SVC(), *CLASSIFIERS]), (4, CLASSIFIERS_OF_GAPS)],
)
def test_users_estimators(classes, estimators):
    X, y = problem(classes, gaps=classes == 4)
    fitted = [fit_weighted(clone(each), X, y, None, 0) for each in estimators]
    model = shipped(fitted, X, y, [1 / len(fitted)] * len(fitted))
    assert_exported(
        model, pd.DataFrame(problem(classes, 300, classes == 4, 1)[0], columns=model.schema.inputs)
    )


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression", "formula"])
def test_the_command_exports_a_saved_model(kind, tmp_path, capsys):
    saved = ROOT / "tests" / "saved" / "version-1"
    assert main(["export", str(saved / kind), "--to", "onnx", "--output", str(tmp_path / "model.onnx")]) == 0
    assert ("rows of the training table" in capsys.readouterr().err) == (kind != "formula")
    assert_exported(load(saved / kind), pd.read_csv(saved / "new.csv"), session_of(tmp_path / "model.onnx"))


def test_derived_columns_and_the_pools_own_shapes():
    saved = ROOT / "tests" / "saved"
    assert_exported(load(saved / "version-2" / "derived"), pd.read_csv(saved / "version-1" / "new.csv"))


def test_a_column_may_have_an_outputs_name():
    session = session_of(echo(Column("prediction", "number")))
    assert session.run(["probabilities"], {"prediction_input": np.array([7.0])})[0][0, 0] == pytest.approx(
        7e-5
    )


def test_what_cannot_be_exported_is_refused_by_name():
    recipes = [Recipe("sklearn.gaussian_process.GaussianProcessRegressor", {}, [{}]), RECIPES[0]]
    with pytest.raises(
        InputError, match=r"ONNX: sklearn.gaussian_process.GaussianProcessRegressor\(\) is a Gauss"
    ):
        to_onnx(ensemble_model(*orders(30, 0), 0, recipes))
