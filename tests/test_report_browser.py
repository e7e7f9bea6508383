"""The report in Chromium: on a desktop, on a phone and on paper."""

import io
import os
import shutil
from dataclasses import replace

import pytest
from made_up import LONG_TERM, SAVED, VERDICT, make_findings, make_result
from pages import report_of
from projects import POOL, Project

from secateur.report import page

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra")
pypdf = pytest.importorskip("pypdf", reason="needs pypdf, from the dev extra")

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
DESKTOP, PHONE = 1280, 390
# What A4 leaves between its margins.
PAPER = 688
REASON = "ValueError: " + "an_unbroken_reason_" * 12

# Each gives a list of what is wrong.
CHECKS = {
    "text under 12 px": "texts.filter(t => parseFloat(getComputedStyle(t.parent).fontSize) < smallest)",
    "text off the page": """texts.filter(t => !(scrolls && t.parent.closest('.scroll'))
        && t.boxes.some(box => box.left < 0 || box.right > width + 0.5))""",
    "text cut off or in need of scrolling": """all('body *').filter(e => !e.closest('svg')
        && getComputedStyle(e).overflowX != 'visible' && !e.matches('.scroll')
        && (e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1))""",
    "a main table needs scrolling": """all('.faster, .stacked, .methods, .ranks, .thresholds')
        .filter(e => e.scrollWidth > e.clientWidth + 1)""",
    "names scroll out of sight": """all('.scroll').flatMap(box => {
        box.scrollLeft = box.scrollWidth;
        const lost = [...box.querySelectorAll('tbody th')].filter(th => rect(th).left < rect(box).left - 1);
        box.scrollLeft = 0;
        return lost; })""",
    "ticks collide": """all('.ticks, .up-ticks').flatMap(axis => [...axis.children]
        .filter((a, i, ticks) => ticks.slice(0, i).some(b => overlap(rect(a), rect(b)))))""",
    "a chart is squeezed": "all('.canvas').filter(e => rect(e).width < 100 || rect(e).height < 15)",
    "a mark leaves its chart": """all('.canvas > svg > svg > path').filter(path => {
        const box = path.getBBox();
        return Math.min(box.x, box.y) < -1 || Math.max(box.x + box.width, box.y + box.height) > 1001; })""",
}
PRELUDE = """
    const all = selector => [...document.querySelectorAll(selector)];
    const rect = element => element.getBoundingClientRect();
    const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const width = document.documentElement.clientWidth, scrolls = !matchMedia('print').matches;
    const smallest = scrolls ? 12 : 11;
    const texts = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();) {
        const range = document.createRange();
        range.selectNodeContents(node);
        const boxes = [...range.getClientRects()];
        if (node.data.trim()) texts.push({parent: node.parentElement, boxes, textContent: node.data});
    }
"""


def troubled():
    """Failed models, no lead over `constant`, training rows, and a formula too long to show whole."""
    findings = make_findings(verdict=replace(VERDICT, beats_constant=False))
    findings.tables["failures"] = [{"model": f"svm(C={c})", "reason": REASON} for c in range(30)]
    terms = [f"    + 0.5 * z(x{number}) * {LONG_TERM}" for number in range(450)]
    formula = "\n".join(["score = 1", *terms, "where", "    z(last) = (last - 3) / 4"])
    saved = replace(SAVED, training_rows={"knn(<k>)": 100})
    return make_result("failed_" * 9, replace(findings, formula=formula), saved)


def several(count):
    kinds = [
        {},
        {"task": "regression"},
        {"task": "multiclass", "rse": False},
        {"metric": "average_precision"},
    ]
    return [make_result(f"set {n}", make_findings(**kinds[n % len(kinds)])) for n in range(count)]


REPORTS = {
    "one": lambda: several(1),
    "three": lambda: several(3),
    "seven": lambda: several(7),
    "failed": lambda: [troubled()],
    "varied": lambda: [make_result(seed=seed, pool=[{"family": "knn"}]) for seed in range(8)],
}
EACH_REPORT = ["one", *(pytest.param(name, marks=pytest.mark.slow) for name in list(REPORTS)[1:])]


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("SECATEUR_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        pytest.skip("needs Chromium on the PATH, or its path in SECATEUR_BROWSER")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards, the page must have fetched nothing and logged nothing."""
    tab, file, events = browser.new_page(), tmp_path / "report.html", []
    tab.on("console", lambda message: events.append(message.text))
    tab.on("request", lambda request: events.append(request.url))

    def opened(html):
        file.write_text(html, encoding="utf-8", errors="replace")
        tab.goto(file.as_uri())
        return tab

    yield opened
    tab.close()
    assert events == [file.as_uri()]


def faults(tab, width):
    tab.set_viewport_size({"width": width, "height": 800})
    checks = ", ".join(
        f"{name!r}: ({code}).slice(0, 3).map(e => e.textContent)" for name, code in CHECKS.items()
    )
    found = tab.evaluate(f"() => {{ {PRELUDE} return {{ {checks} }}; }}")
    if tab.evaluate("document.documentElement.scrollWidth") > width:
        found["the page scrolls sideways"] = [width]
    return {name: examples for name, examples in found.items() if examples}


def unfold(tab):
    tab.evaluate("document.querySelectorAll('details').forEach(section => section.open = true)")


def printed(tab):
    """The text of the PDF, without spaces, since lines break anywhere."""
    pages = pypdf.PdfReader(io.BytesIO(tab.pdf(format="A4"))).pages
    return "".join("".join(each.extract_text() for each in pages).split())


@pytest.mark.parametrize("name", EACH_REPORT)
def test_it_reads_on_a_desktop_and_on_a_phone(show, name):
    tab = show(page.render(REPORTS[name](), {}))
    unfold(tab)
    assert faults(tab, DESKTOP) == {}
    assert faults(tab, PHONE) == {}
    assert tab.locator(".strip").get_by_text(LONG_TERM).first.is_visible()


@pytest.mark.parametrize("name", EACH_REPORT)
def test_it_prints_with_its_folded_sections(show, name):
    results = REPORTS[name]()
    tab = show(page.render(results, {"last_setting": None}))
    assert not tab.get_by_text("last_setting").is_visible()
    text = printed(tab)
    assert "last_setting:null" in text
    assert text.count("Calibration:") == len(results)
    tab.emulate_media(media="print")
    assert faults(tab, PAPER) == {}


def test_failures_and_a_long_formulas_definitions_can_be_read_on_a_phone(show):
    tab = show(page.render([troubled()], {}))
    tab.get_by_text("The formula written out").click()
    assert faults(tab, PHONE) == {}
    for words in ("z(last) = (last - 3) / 4", "svm(C=0)", REASON, "does not beat", "rows of your data"):
        assert tab.get_by_text(words).first.is_visible()


def test_a_point_is_shown_level_with_its_ticks(show):
    tab = show(page.render(several(1), {}))
    unfold(tab)
    tab.set_viewport_size({"width": PHONE, "height": 800})
    panel = tab.locator(".panel", has_text="max_models (members)")

    def middle(element):
        box = element.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    x, y = middle(panel.locator("circle").last)
    assert x == pytest.approx(middle(panel.locator(".ticks").get_by_text("2"))[0], abs=1.5)
    assert y == pytest.approx(middle(panel.locator(".up-ticks").get_by_text("0.10"))[1], abs=1.5)


@pytest.mark.slow
def test_a_real_run_with_a_failed_model(show, tmp_path):
    project = Project(tmp_path / "project", pool=[*POOL, {"family": "knn", "params": {"n_neighbors": -1}}])
    tab = show(report_of(project))
    assert "knn(n_neighbors=-1" in printed(tab)
    unfold(tab)
    assert faults(tab, DESKTOP) == faults(tab, PHONE) == {}
