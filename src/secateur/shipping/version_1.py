"""Open a model of format 1, whose fits were XGBoost and skops files, by reading their arrays."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, islice
from typing import Any

import numpy as np

from secateur.model.blend import Blend
from secateur.model.columns import Numbers
from secateur.model.ensemble import Ensemble
from secateur.model.features import Block, Features, SparseFeatures
from secateur.model.fit import Fit
from secateur.model.given import Foreign
from secateur.model.shape import Constant, Separate, Shape
from secateur.pool.plain.formulas import formula_fit, formula_shape
from secateur.pool.plain.naming import NoShape
from secateur.shipping.skops_contents import read_contents
from secateur.split.preprocessing import flag_blocks, rank_block

# Format 1 cut standard scores here.
MAX_SCORE = 1e6


def migrate(
    manifest: dict[str, Any], files: Mapping[str, bytes], inputs: int, trusted: Collection[str]
) -> Ensemble:
    """`inputs` is the width of the schema's matrix."""
    if "formula" in manifest:
        return Ensemble.of(formula_fit(_features(manifest["preprocessor"], inputs), manifest["formula"]))
    names, fits = iter(manifest["members"]), []
    for entry in manifest["fits"]:
        recipe, present = entry["recipe"], tuple(entry["present"])
        saved = _SavedFit(recipe["params"], recipe["variants"], len(present), files[entry["file"]])
        try:
            shape = saved.booster() if entry["file"].endswith(".ubj") else saved.shape(recipe["family"])
        except NoShape:
            from secateur.shipping import trust

            shape = Foreign(trust.loads(saved.data, trusted, manifest["versions"]), len(present))
        own, features = tuple(islice(names, len(saved.variants))), _features(entry["preprocessor"], inputs)
        fits.append(Fit(own, entry["classes"], features, shape, present, entry["centre"], entry["spread"]))
    return Ensemble(tuple(fits), Blend(**manifest["blend"]), manifest["external"])


def _features(saved: dict[str, Any], inputs: int) -> Features:
    numeric, centre, scale = saved["numeric"], np.array(saved["centre"]), np.array(saved["scale"])
    if len(scale) > len(numeric):
        unbounded = np.full(inputs, np.inf)
        return SparseFeatures(inputs, scale=scale, edge=unbounded, limit=unbounded)
    numbers: Block
    if saved["scaling"] == "rank":
        numbers = rank_block(numeric, saved["fill"], saved["knots"])
    else:
        reach = scale * (MAX_SCORE if saved["scaling"] == "standard" else np.inf)
        low, high = centre - reach, centre + reach
        numbers = Numbers(np.array(numeric), np.array(saved["fill"]), centre, scale, low, low, high, high)
    return Features(inputs, (numbers, *flag_blocks(saved["gaps"], saved["levels"])))


@dataclass(frozen=True)
class _SavedFit:
    """Each family's shapes are imported when needed, as they bring Numba and a formula does without."""

    params: dict[str, Any]
    variants: list[dict[str, Any]]
    classes: int
    data: bytes

    @property
    def sizes(self) -> list[int]:
        return [variant["n_estimators"] for variant in self.variants]

    def booster(self) -> Shape:
        from secateur.pool.plain.boosters import booster_shape

        shape = booster_shape(self.data, self.sizes, self.params.get("missing"))
        if self.params.get("objective") == "binary:logitraw":
            shape = replace(shape, link="logistic")
        # The linear booster kept only its last round.
        return shape if shape.members == len(self.sizes) else Separate((shape,) * len(self.sizes))

    def shape(self, family: str) -> Shape:
        from secateur.pool.plain.estimators import shape_of
        from secateur.pool.plain.forests import mean_of_trees

        state = read_contents(self.data)
        if state is None:
            return Constant(np.full((len(self.variants), 1), float(self.classes > 0)))
        if family in ("random_forest", "extra_trees", "bagged_trees"):
            return mean_of_trees(state, self.classes, self.sizes)
        readers = {"grafting": formula_shape, "knn": self._neighbours, "svm": self._machines}
        return readers[family](state) if family in readers else shape_of(state, self.classes)

    def _neighbours(self, state: dict[str, Any]) -> Shape:
        from secateur.pool.plain.voters import voters_shape

        points, targets = state["points"], state["targets"]
        heights = points[:, -1] if isinstance(points, np.ndarray) else points[:, [-1]].toarray().ravel()
        targets = targets[:, 1:] if self.classes == 2 else targets
        return voters_shape(self.params, self.variants, points[:, :-1], heights, targets, state["weight"])

    def _machines(self, state: dict[str, Any]) -> Shape:
        from secateur.pool.plain.instances import machine_expansion

        members, vectors, kernel = state["members"], state["vectors"], dict(state["kernel"])
        intercepts = np.array([member["intercepts"] for member in members])
        duals = np.zeros((vectors.shape[0], *intercepts.shape))
        for index, member in enumerate(members):
            duals[member["rows"], index] = member["coefficients"]
        owners = order = np.arange(len(duals))
        if self.classes > 2:
            owners, duals = _by_owner(duals, self.classes)
            order = np.argsort(owners, kind="stable")
        kernel["kernel"] = kernel.pop("metric")
        return machine_expansion(
            vectors[order], duals[order], intercepts, owners[order], self.classes, **kernel
        )


def _by_owner(duals: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """From a coefficient for every pair of classes, to each point's class and one for each other class.

    A point's coefficients are positive where its class is the first of the pair, and negative where second.
    """
    from secateur.pool.plain.instances import pairs_by_class

    pairs, totals = np.array(list(combinations(range(classes), 2))), duals.sum(axis=1)
    largest = np.abs(totals).argmax(axis=1)
    owners = pairs[largest, (totals[np.arange(len(totals)), largest] < 0).astype(int)]
    return owners, np.take_along_axis(duals, pairs_by_class(classes)[owners][:, None], axis=2)
