import math
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from matplotlib.text import Text

from secateur.evaluation.findings import BestSingle, Findings, Verdict
from secateur.figures.catalogue import FIGURES, write_figures
from secateur.figures.sheet import Sheet, shorten, styled

pytestmark = pytest.mark.filterwarnings("error")

TERMS = ["<b>bold</b>", r"$\x$", "_under", "日本語", "bell\x07", "long " * 60]
VERDICT = Verdict(
    method="rse-soft",
    score=0.1,
    interval=(0.08, 0.12),
    lead=0.02,
    lead_interval=(0.01, 0.03),
    chosen=["rse-soft"] * 2,
    size=2,
    latency=10.0,
    pool_size=40,
    pool_latency=80.0,
    threshold=0.5,
    settings={"lam": 4.0},
    best_single=BestSingle("knn(<k>)", 3.0),
    beats_constant=True,
)


def make_findings(
    rse=True, grafting=True, folds=2, lams=(1.0, 4.0, math.inf), metric="error", terms=TERMS, **changes
):
    def scored(score, size, **head):
        sd = 0.01 if folds > 1 else math.nan
        return {**head, metric: score, f"{metric}_sd": sd, "size": size, "size_sd": sd}

    methods = ["best-single", "greedy", "rse-soft"] * rse + ["grafting", "grafting-rows"] * grafting
    names = [*map(str, range(folds)), "final"]
    tables = {
        "summary": [scored(0.1 + i / 100, i + 1, method=m) for i, m in enumerate(methods)],
        "folds": [scored(0.1 + f / 100, 2, fold=str(f), method=m) for m in methods for f in range(folds)],
        "latency": [{"method": m, "latency": 1.0 + i} for i, m in enumerate(methods)],
        "calibration": [{"method": methods[0], "predicted": p, "observed": p * p} for p in (0.1, 0.5, 0.9)],
    }
    if rse:
        members = [
            {"method": "rse-soft", "model": "knn(<k>)", "family": "knn", "weight": 0.25},
            {"method": "rse-soft", "model": "own._Own()", "family": "own._Own", "weight": 0.75},
        ]
        tables |= {
            "weights": [{"fold": fold, **member} for fold in names for member in members],
            "weight_path": [{"lam": lam, **member} for lam in lams for member in members],
            "lam_path": [scored(0.1, 2, method="rse-soft", lam=lam) for lam in lams],
            "frontier": [
                scored(0.2 / n, n, budget=budget, latency=3.0**n)
                for budget in ("max_models", "max_latency")
                for n in (1, 2)
            ],
        }
    if grafting:
        tables["bags"] = [
            scored(rate / count, 3, method=method, rate=rate, count=count)
            for method in ("grafting-rows", "grafting-features")
            for rate in (0.5, 0.9)
            for count in (1, 5)
        ]
        tables["terms"] = [
            {"output": "yes", "term": term, "coefficient": (-1) ** i, "importance": i + 1.0}
            for i, term in enumerate(terms)
        ]
    formula = ("\n".join(["score = 1", *terms]), "grafting") if grafting else (None, None)
    versions = {"python": "3.11"}
    findings = Findings(
        task="binary",
        target="y",
        classes=["no", "yes"],
        rows=100,
        folds=folds,
        metric=metric,
        verdict=VERDICT,
        tables=tables,
        formula=formula[0],
        formula_method=formula[1],
        notes=[],
        versions=versions,
    )
    return replace(findings, **changes)


def drawn(name, findings, width=6.5):
    sheet = Sheet("title", width)
    FIGURES[name](sheet, findings)
    return sheet


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    write_figures(make_findings(), folder, "$title$", ["png"], dpi=40, width=5, font_size=9)
    return folder


def test_only_the_chosen_formats_are_published_and_the_report_still_gets_svg(folder):
    assert {path.name for path in (folder / "figures").iterdir()} == {f"{name}.png" for name in FIGURES}
    assert {path.name for path in (folder / "embedded").iterdir()} == {f"{name}.svg" for name in FIGURES}
    assert imread(folder / "figures" / "methods.png").shape[1] == 5 * 40


def test_names_stay_text(folder):
    found = texts((folder / "embedded" / "terms.svg").read_bytes())
    assert {"$title$", *TERMS[:4]} <= set(found)
    assert any("…" in text for text in found)
    assert "_Own" in texts((folder / "embedded" / "weight_path.svg").read_bytes())


@pytest.mark.parametrize(
    ("changes", "absent"),
    [
        ({"grafting": False}, {"bags_rows", "bags_features", "terms"}),
        ({"rse": False}, {"lam_path", "weight_path", "families", "frontier"}),
        ({"lams": [math.inf], "terms": [], "folds": 1}, {"lam_path", "weight_path", "terms"}),
        ({"verdict": replace(VERDICT, pool_size=1), "task": "regression", "metric": "rmse"}, {"frontier"}),
    ],
)
def test_figures_that_do_not_apply_are_skipped(changes, absent):
    with styled(9):
        assert {name for name in FIGURES if not drawn(name, make_findings(**changes)).figure.axes} == absent


def test_files_are_reproducible(monkeypatch):
    files = []
    for epoch in ("0", "1000000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        with styled(9):
            files.append(drawn("terms", make_findings()).files(["png", "svg", "pdf"]))
    assert files[0] == files[1]


@pytest.mark.parametrize("name", ["methods", "weight_path", "terms"])
def test_nothing_leaves_a_narrow_sheet(name):
    with styled(9):
        sheet = drawn(name, make_findings(), width=3)
        sheet.files([])
        box, (width, height) = sheet.figure.get_tightbbox(), sheet.figure.get_size_inches()
    assert min(box.x0, box.y0, width - box.x1, height - box.y1) >= 0


def test_bags_show_accuracy_against_plain_grafting():
    with styled(9):
        lines = drawn("bags_rows", make_findings()).entries
    np.testing.assert_allclose(lines["50% removed"].get_xydata(), [[1, 50], [5, 90]])
    np.testing.assert_allclose(lines["plain grafting"].get_ydata(), 87)


def test_infinite_lam_comes_last():
    with styled(9):
        sheet = drawn("lam_path", make_findings(lams=[math.inf, 4.0]))
        assert [tick.get_text() for tick in sheet.figure.axes[0].get_xticklabels()] == ["4", "∞"]
        assert any("no graph" in text.get_text() for text in sheet.figure.findobj(Text))
    assert np.isfinite(sheet.entries["rse-soft"].get_xdata()).all()


def test_shortening_keeps_both_ends_and_counts_wide_letters():
    assert shorten("short", 10) == "short"
    assert shorten("始" + "長" * 50 + "終", 7) == "始長長…長長終"


def test_drawing_needs_no_heavy_library():
    code = "import sys, secateur.figures.catalogue; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "sklearn", "scipy", "matplotlib.pyplot"} & set(modules.split())
