"""Which library class an estimator is."""

from typing import Any


class NoShape(Exception):
    """The estimator cannot be written as plain arrays."""


def library_name(estimator: Any) -> str:
    """The name of a scikit-learn or XGBoost class, or "". A user's subclass may predict in any way."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith(("sklearn.", "xgboost.")) else ""


def require(holds: Any) -> None:
    if not holds:
        raise NoShape


def class_link(classes: int, several: str = "softmax") -> str:
    """The link from scores that are log odds, or values."""
    return several if classes > 2 else "logistic" if classes else "identity"
