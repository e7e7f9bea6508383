"""SHAP's permutation explainer over a model of the first release. Run with that release on the path.

    python shap_peer.py MODEL PROBLEM.npz ANSWER.npz

It is given the predictor's own matrix, so that reading a table costs it nothing.
"""

import sys
import time

import numpy as np
import shap

import secateur


def main(folder: str, problem: str, answer: str) -> None:
    rows, background = (np.load(problem)[name] for name in ("rows", "background"))
    masker = shap.maskers.Independent(background, max_samples=len(background))
    explainer = shap.PermutationExplainer(secateur.load(folder).predictor, masker, seed=0)
    explainer(rows[:1], silent=True)  # It compiles on first use.
    start = time.process_time()
    values = explainer(rows, silent=True).values
    np.savez(answer, values=values.reshape(*rows.shape, -1), seconds=time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
