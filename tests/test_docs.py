import doctest
import os
import re
import sys
from importlib import import_module
from pathlib import Path

import pytest
from projects import ROOT, call


@pytest.mark.parametrize(
    "page", [pytest.param("table", marks=pytest.mark.slow), "blend", "scikit-learn", "grafting"]
)
def test_a_walk_through_runs_as_written(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text, names = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8"), {}
    blocks = re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL)
    assert any("assert " in code for _, code in blocks)
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            call("bash", "-ec", code)


@pytest.mark.parametrize(
    "module", ["selection.select", "estimators.ensemble", "estimators.grafting", "estimators.bagged_grafting"]
)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(import_module(f"secateur.{module}"))
    assert attempted and not failed


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                page,
                anchor,
            )
