"""Free text: the AUC on product reviews, beside TF-IDF with logistic regression and skrub's pipeline."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from skrub import tabular_pipeline

from benchmarks.measure import DATA, Row
from secateur import SelectiveEnsembleClassifier

TARGET, TEXTS = "Recommended IND", ["Title", "Review Text"]


def run() -> Iterator[Row]:
    frame = pd.read_csv(DATA / "exports" / "reviews.csv.gz")
    X, y = frame.drop(columns=TARGET), frame[TARGET]

    def auc(estimator: Any, X: pd.DataFrame) -> float:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        return cross_val_score(estimator, X, y, cv=folds, scoring="roc_auc", error_score="raise").mean()

    ours = auc(SelectiveEnsembleClassifier(metric="auc"), X)
    words = make_column_transformer(*((TfidfVectorizer(), text) for text in TEXTS))
    peers = {
        "TF-IDF and logistic regression": auc(
            make_pipeline(words, LogisticRegression()), X[TEXTS].fillna("")
        ),
        "skrub's pipeline": auc(tabular_pipeline("classifier"), X),
    }
    for name, theirs in peers.items():
        yield Row(
            "Reviews: AUC over 5 folds", f"{ours:.3f}", f"{name}: {theirs:.3f}", f"{ours - theirs:+.3f}"
        )
