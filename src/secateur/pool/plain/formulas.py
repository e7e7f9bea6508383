"""A formula's arrays as a shape."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from secateur.model.features import Features
from secateur.model.fit import Fit
from secateur.model.products import Products, term_table
from secateur.pool.plain.naming import class_link


def formula_shape(formula: Mapping[str, Any]) -> Products:
    """From a formula's fields, by name."""
    arrays = (np.asarray(formula[name]) for name in ("coefficients", "intercepts", "centre", "scale"))
    link = class_link(formula["classes"], "one_against_rest")
    return Products(term_table(formula["terms"]), *arrays, link=link)


def formula_fit(features: Features, formula: Mapping[str, Any]) -> Fit:
    """A formula of these derived columns, as a member."""
    classes = formula["classes"]
    return Fit(("formula",), classes, features, formula_shape(formula), tuple(range(classes)))
