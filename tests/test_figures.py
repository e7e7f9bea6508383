import math
import subprocess
import sys
from dataclasses import replace
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import LONG_TERM, TERMS, VERDICT, make_charts, make_findings
from matplotlib.image import imread

from secateur.figures import lettering, scales
from secateur.figures.chart import Line, Look, Plot
from secateur.figures.drawing import draw
from secateur.figures.files import write_figures
from secateur.figures.sheet import styled

pytestmark = pytest.mark.filterwarnings("error")

POOL_CHARTS = {"lam_path", "weight_path", "families", "frontier"}
TERM_CHARTS = {"terms", "formula_curves", "formula_pairs", "formula_sizes"}
FORMULA_CHARTS = {"bags_rows", "bags_features", *TERM_CHARTS}


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def marks(panel):
    return {mark.label: mark for mark in panel.marks}


def test_files_have_the_chosen_formats_and_width_and_names_stay_text(tmp_path):
    charts = {name: make_charts(make_findings())[name] for name in ("terms", "weight_path", "residuals")}
    folder = tmp_path / "figures"
    write_figures(charts, folder, "$title$", ["png", "svg"], dpi=40, width=6, font_size=9)
    assert {path.name for path in folder.iterdir()} == {
        f"{name}.{kind}" for name in ("terms", "weight_path") for kind in ("png", "svg")
    }
    assert imread(folder / "terms.png").shape[1] == 6 * 40
    found = texts((folder / "terms.svg").read_bytes())
    assert {"$title$", *TERMS[:4]} <= set(found)
    assert LONG_TERM in " ".join(found)
    assert "_Own" in texts((folder / "weight_path.svg").read_bytes())


@pytest.mark.parametrize(
    ("changes", "absent"),
    [
        ({"grafting": False}, {"residuals", *FORMULA_CHARTS}),
        ({"rse": False, "task": "multiclass"}, {"residuals", "thresholds", *POOL_CHARTS}),
        (
            {"lams": [math.inf], "terms": [], "folds": 1},
            {"residuals", "lam_path", "weight_path", *TERM_CHARTS},
        ),
        (
            {"verdict": replace(VERDICT, pool_size=1), "task": "regression"},
            {"frontier", "confusion", "thresholds"},
        ),
    ],
)
def test_charts_that_do_not_apply_are_empty(changes, absent):
    assert {name for name, chart in make_charts(make_findings(**changes)).items() if not chart} == absent


def test_files_are_reproducible(monkeypatch):
    files = []
    for epoch in ("0", "1000000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        with styled(9):
            sheet = draw(make_charts(make_findings())["lam_path"], "title", 6.5)
            files.append([sheet.file(kind) for kind in ("png", "svg", "pdf")])
    assert files[0] == files[1]


@pytest.mark.parametrize(("task", "inches"), [("binary", 3), ("multiclass", 6.5), ("regression", 3)])
def test_no_text_leaves_a_sheet_or_covers_another(task, inches):
    for name, chart in make_charts(make_findings(task=task)).items():
        with styled(9):
            figure = draw(chart, "A title " * 9, inches).figure
            boxes = [text.get_window_extent().padded(-0.5) for text in figure.texts]
        for place, box in enumerate(boxes):
            assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), (
                name,
                figure.texts[place],
            )
            assert not box.count_overlaps(boxes[:place]), (name, figure.texts[place])


def test_a_point_is_drawn_level_with_its_ticks():
    x, y = scales.linear("x", [0, 40]), scales.linear("y", [0, 4])
    with styled(9):
        figure = draw([Plot("", x, y, [Line([30], [1], Look("#123456", "o"))])], "", 6.5).figure
        boxes = {text.get_text(): text.get_window_extent() for text in figure.texts}
    (line,) = [artist for artist in figure.artists if artist.get_color() == "#123456"]
    (point,) = line.get_transform().transform(line.get_xydata())
    assert point == pytest.approx([boxes["30"].intervalx.mean(), boxes["1"].intervaly.mean()], abs=1.5)
    assert boxes["4"].y0 > boxes["1"].y0


@pytest.mark.parametrize(
    ("metric", "label"), [("f1", "F1 (higher is better)"), ("log_loss", "log loss (lower")]
)
def test_bags_show_the_runs_metric_against_plain_grafting(metric, label):
    findings = make_findings(metric=metric)
    for row in findings.tables["bags"] + findings.tables["summary"]:
        row["error"] = 0.77
    (panel,) = make_charts(findings)["bags_rows"]
    assert label in panel.y.label
    np.testing.assert_allclose(marks(panel)["50% removed"].y, [0.5, 0.1])
    np.testing.assert_allclose(marks(panel)["the main formula"].y, 0.16)


def test_the_frontiers_axis_is_the_setting():
    count, time = make_charts(make_findings())["frontier"]
    assert (count.x.label.split()[0], time.x.label.split()[0]) == ("max_models", "max_latency")
    assert [time.x.ticks[x] for x in marks(time)["rse-soft under the limit"].x] == ["0.75", "1.5"]


def test_a_distant_constant_is_named_instead_of_squeezing_the_other_methods():
    (panel,) = make_charts(make_findings())["methods"]
    assert "constant is off the scale, at 0.5" in panel.x.label
    assert panel.x.high < 0.25
    assert [(strip.name, strip.note) for strip in panel.strips if strip.shaded] == [("rse-soft", "size 2")]


def test_effects_share_a_scale_and_show_empty_cells_and_dates():
    income, category, signed, born = make_charts(make_findings())["effects"]
    assert income.y == category.x == born.y
    assert list(marks(income)[""].y) == [0.2, 0.4, 0.6]
    assert list(marks(income)["(empty cell)"].y) == [0.8, 0.8]
    assert [(strip.name, *strip.marks[0].x) for strip in category.strips[1:]] == [
        ("<i>", 0.4),
        ("(empty cell)", 0.6),
    ]
    assert signed.x.ticks[date(2024, 3, 11).toordinal()] == "2024-03-11"
    assert born.x.ticks[date(1980, 1, 1).toordinal()] == "1980"
    assert marks(born)[""].x[1] == date(1999, 1, 1).toordinal()


def test_a_formulas_curves_keep_the_categories_that_matter_most():
    kind, income = make_charts(make_findings())["formula_curves"]
    assert kind.title == "kind (12 of 20 values)"
    lengths = {strip.name: max(strip.marks[0].x) for strip in kind.strips}
    assert lengths == pytest.approx({f"Kind number {n}": n / 10 for n in range(8, 20)})
    assert income.y == kind.x and list(marks(income)["(empty cell)"].y) == [-0.5, -0.5]


def test_each_tile_of_a_pairs_map_has_the_value_of_its_row_and_column():
    panel = make_charts(make_findings())["formula_pairs"][0]
    assert (panel.title, panel.columns) == (
        "kind (down) and income (across)",
        ["0", "50k", "100k", "150k", "200k", "250k"],
    )
    expected = np.outer([int(name.split()[-1]) / 10 for name in panel.rows], np.linspace(0, 0.25, 6))
    np.testing.assert_allclose(
        [[float(tile.text) for tile in row] for row in panel.tiles], expected, atol=0.0051
    )


def test_infinite_lam_comes_last():
    panel = make_charts(make_findings(lams=[math.inf, 4.0]))["lam_path"][0]
    assert [panel.x.ticks[x] for x in marks(panel)["rse-soft"].x] == ["4", "∞"]
    assert "no graph" in panel.x.label


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e15, 1e15, allow_subnormal=False), st.floats(0, 1e15, allow_subnormal=False))
def test_ticks_say_where_they_are(low, span):
    scale = scales.linear("", [low, low + span, math.nan])
    assert scale.low < low <= low + span < scale.high
    for place, text in scale.ticks.items():
        value = float(text.replace("k", "e3").replace("m", "e6").replace("bn", "e9"))
        assert abs(value - place) <= 0.01 * (scale.high - scale.low)


def test_wrapping_keeps_words_and_both_ends_and_counts_wide_letters():
    assert lettering.wrap("one two three", 5) == ["one two", "three"]
    assert lettering.wrap("始" + "長" * 50 + "終", 4, most_lines=2) == ["始長長長", "…長長終"]


def test_drawing_needs_no_heavy_library():
    code = "import sys, secateur.figures.catalogue, secateur.figures.files; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "sklearn", "scipy", "numba", "matplotlib.pyplot"} & set(modules.split())
