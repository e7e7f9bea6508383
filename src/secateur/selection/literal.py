"""The QP as the paper writes it, slack variables and all, through CVXPY and Clarabel.

This is the independent check on the active-set path, so it uses none of that path's reductions.
"""

import numpy as np

from secateur.selection.absolute import AbsoluteProblem
from secateur.selection.problem import Setting, WeightProblem

# An interior-point method leaves every weight a little above zero.
NEGLIGIBLE = 1e-7


def solve_literally(problem: WeightProblem, setting: Setting, among: np.ndarray) -> np.ndarray:
    """The optimum over the models marked `among`."""
    import cvxpy as cp

    models, labels = np.flatnonzero(among), problem.labels
    values = problem.predictions.members(models).transpose(0, 2, 1)
    w = cp.Variable(len(models), nonneg=True)
    constraints = [cp.sum(w) == 1]
    smoothness: cp.Expression = cp.Constant(0)
    if problem.laplacian is not None:
        centred = values[problem.in_graph] - problem.centre
        smoothed = problem.laplacian @ centred.reshape(len(centred), -1)
        Q = centred.reshape(-1, len(models)).T @ smoothed.reshape(-1, len(models))
        smoothness = cp.quad_form(w, cp.psd_wrap((Q + Q.T) / 2))
    known = labels.weight > 0
    if problem.loss == "hinge":
        slack = cp.Variable(int(known.sum()), nonneg=True)
        constraints.append(cp.multiply(2 * labels.y[known] - 1, (2 * values[known, 0] - 1) @ w) + slack >= 1)
        objective = 4 * smoothness + setting.lam * (labels.weight[known] @ slack)
    elif isinstance(problem, AbsoluteProblem):
        errors = values[known, 0] @ w - labels.y[known]
        sizes = cp.norm(cp.vstack([errors, np.full(known.sum(), problem.corner)]) / problem.error, axis=0)
        objective = labels.weight[known] @ sizes + setting.ridge * cp.sum_squares(w)
        objective += smoothness * (1 / setting.lam / problem.unit)
    else:
        root = np.sqrt(labels.weight[known]).repeat(values.shape[1])
        errors = values[known].reshape(-1, len(models)) @ w - labels.targets[known].ravel()
        penalty = setting.ridge * problem.unit * cp.sum_squares(w) + smoothness * (1 / setting.lam)
        objective = (cp.sum_squares(cp.multiply(root, errors)) + penalty) / (problem.unit or 1)
    cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL, tol_gap_rel=1e-10, tol_feas=1e-10)
    if w.value is None:
        raise RuntimeError("Clarabel found no solution.")
    weights = np.zeros(problem.models)
    weights[models] = w.value
    weights[weights < NEGLIGIBLE] = 0
    return weights / weights.sum()
