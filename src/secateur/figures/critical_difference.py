"""Demšar's critical-difference diagram, with a row per method so that any number of them fits."""

from secateur.figures.sheet import Sheet
from secateur.figures.style import GREY, method_look


def critical_difference(sheet: Sheet, ranks: dict[str, float], difference: float) -> None:
    """`ranks` are mean ranks, best first. A bar joins each longest run that the test cannot tell apart."""
    values = list(ranks.values())
    axes, bars = sheet.rows(list(ranks), (4, 1))
    best = axes.axvspan(values[0], values[0] + difference, color="#DCEBF5", linewidth=0, zorder=0)
    sheet.key(f"within the critical difference ({difference:.2f}) of the best", best)
    for y, (method, rank) in enumerate(ranks.items()):
        axes.plot(rank, y, **method_look(method))
        axes.annotate(
            f"{rank:.2f}", (rank, y), (0.7 * 72 * sheet.em, 0), textcoords="offset points", va="center"
        )
    axes.set(xlabel="Mean rank (1 is best)", xlim=(0.8, 1.1 * len(values) + 0.2))
    axes.set_xticks(range(1, len(values) + 1))
    runs = cliques(values, difference)
    for x, run in enumerate(runs):
        bars.plot([x, x], run, color=GREY, linewidth=3)
    bars.set(xlabel="Not told apart", xlim=(-1, max(len(runs), 1)), xticks=[])
    bars.spines[:].set_visible(False)


def cliques(ranks: list[float], difference: float) -> list[tuple[int, int]]:
    """First and last index of each longest run of sorted ranks that spans less than the difference."""
    firsts: dict[int, int] = {}
    for first, rank in enumerate(ranks):
        firsts.setdefault(sum(other - rank < difference for other in ranks) - 1, first)
    return [(first, last) for last, first in firsts.items() if last > first]
