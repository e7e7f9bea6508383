"""Every figure of one data set. A drawing function leaves its sheet blank where it does not apply."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from secateur.evaluation.findings import Findings
from secateur.figures import grafting, methods, selection
from secateur.figures.sheet import Sheet, styled

FIGURES: dict[str, Callable[[Sheet, Findings], None]] = {
    "methods": methods.methods,
    "lam_path": selection.lam_path,
    "weight_path": selection.weight_path,
    "families": selection.families,
    "frontier": selection.frontier,
    "calibration": methods.calibration,
    "bags_rows": partial(grafting.bags, method="grafting-rows"),
    "bags_features": partial(grafting.bags, method="grafting-features"),
    "terms": grafting.terms,
}


def write_figures(
    findings: Findings,
    folder: Path,
    title: str,
    formats: Sequence[str],
    dpi: int,
    width: float,
    font_size: float,
) -> None:
    """Write `figures/<figure>.<format>`, and the SVG files that the report embeds under `embedded/`."""
    for name in ("figures", "embedded"):
        (folder / name).mkdir()
    with styled(font_size):
        for name, draw in FIGURES.items():
            sheet = Sheet(title, width, dpi)
            draw(sheet, findings)
            if sheet.figure.axes:
                files = sheet.files(sorted({*formats, "svg"}))
                (folder / "embedded" / f"{name}.svg").write_bytes(files["svg"])
                for kind in formats:
                    (folder / "figures" / f"{name}.{kind}").write_bytes(files[kind])
