"""Every chart of one data set, by the name of its file."""

from secateur.evaluation.findings import Findings
from secateur.explain.drivers import Drivers
from secateur.figures import drivers, formula_effects, grafting, methods, mistakes, selection
from secateur.figures.chart import Chart


def driver_charts(findings: Findings, explained: Drivers) -> dict[str, Chart]:
    return {"importance": drivers.importance(explained), "effects": drivers.effects(findings, explained)}


def charts_of(findings: Findings, explained: Drivers | None = None) -> dict[str, Chart]:
    """The most useful first. One that does not apply has no panels."""
    of_drivers = driver_charts(findings, explained) if explained else {}
    return {
        "methods": methods.methods(findings),
        "importance": of_drivers.get("importance", []),
        "confusion": mistakes.confusion(findings),
        "residuals": mistakes.residuals(findings),
        "thresholds": mistakes.thresholds(findings),
        "effects": of_drivers.get("effects", []),
        "terms": grafting.terms(findings),
        "formula_curves": formula_effects.curves(findings),
        "formula_pairs": formula_effects.pairs(findings),
        "formula_sizes": formula_effects.sizes(findings),
        "frontier": selection.frontier(findings),
        "calibration": methods.calibration(findings),
        "families": selection.families(findings),
        "lam_path": selection.lam_path(findings),
        "weight_path": selection.weight_path(findings),
        "bags_rows": grafting.bags(findings, "grafting-rows"),
        "bags_features": grafting.bags(findings, "grafting-features"),
    }
