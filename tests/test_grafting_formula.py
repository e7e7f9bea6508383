import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from secateur import InputError
from secateur.grafting.factors import Wording
from secateur.grafting.fit import fit_formula
from secateur.grafting.formula import average
from secateur.grafting.printing import formula_text, term_rows
from secateur.grafting.settings import Settings

RANDOM = np.random.default_rng(0)
X = np.c_[RANDOM.normal([-3, 2020, 0], [2, 1, 1], size=(400, 3)), RANDOM.random(400) < 0.3]
SIGNAL = (X[:, 0] + 3) * (X[:, 1] - 2020) + X[:, 2] ** 2 + X[:, 3] + RANDOM.normal(size=400)


def fitted(classes, lam=0.01):
    y = np.digitize(SIGNAL, [0, 2][: classes - 1]) if classes else SIGNAL
    return fit_formula(X, y, classes, lam, Settings(degree=3))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_printed_formula_recomputes_the_prediction(classes):
    formula, values = fitted(classes), dict(zip("abcd", X.T, strict=True))
    text = re.sub(
        r"(z|score)\((\w)\)",
        r"\1_\2",
        re.sub(r"\n +(?=[+-])|where\n| {4}", "", formula_text(formula, Wording("abcd"))).replace("^", "**"),
    )
    for line in reversed(text.splitlines()):
        if not line.startswith("P("):
            name, expression = line.split(" = ")
            values[name] = eval(expression, {}, values)
    if classes == 0:
        expected = values["value"][:, None]
    elif classes == 2:
        expected = expit(np.c_[-values["score_1"], values["score_1"]])
    else:
        expected = expit(np.column_stack([values[f"score_{code}"] for code in range(3)]))
        expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(formula.predict(X), expected, atol=1e-3)


def test_importance_is_the_standard_deviation_of_a_terms_part():
    formula = fitted(0)
    top = vars(term_rows(formula, Wording("abcd"))[0])
    z = (X - formula.centre) / formula.scale
    assert (top["output"], top["term"], top["share"]) == ("value", "a * b", 1)
    assert top["importance"] == pytest.approx(np.std(top["coefficient"] * z[:, 0] * z[:, 1]))


def test_an_average_has_the_mean_score_and_counts_its_choosers():
    small, large = fitted(2, 0.1), fitted(2, 0.001)
    mean = average([small, large, fitted(2, 1e-5)], [3, 1, 0])
    np.testing.assert_allclose(mean.scores(X), 0.75 * small.scores(X) + 0.25 * large.scores(X), atol=1e-12)
    assert mean.share[0].tolist() == [((t in small.terms) + (t in large.terms)) / 2 for t in mean.terms]
    with pytest.raises(InputError, match="same classes, centres and scales"):
        average([small, replace(large, scale=2 * large.scale)])


def test_predict_takes_sparse_empty_and_extreme_rows():
    formula = fitted(3)
    np.testing.assert_allclose(formula.predict(sparse.csc_array(X)), formula.predict(X))
    assert formula.predict(X[:0]).shape == (0, 3)
    np.testing.assert_allclose(formula.predict(X * 1e6).sum(axis=1), 1)
    with pytest.raises(InputError, match="4 columns"):
        formula.predict(X[:, :3])


def test_predict_never_holds_all_term_values():
    formula, many = fitted(0, 1e-5), np.tile(X, (500, 1))
    tracemalloc.start()
    formula.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert formula.size > 20 and peak < many.nbytes
