"""Run benchmark sections one after another, and print one Markdown table."""

import argparse
from dataclasses import astuple
from importlib import import_module

SPEED = ("solver", "selection", "graph", "grafting_speed", "reading", "interfaces")
STUDIES = (
    *("tabarena", "portfolio", "words", "shapes", "time_limit", "large_run", "end_to_end"),
    *("suite", "pool", "few_labels", "metrics", "intervals", "conformal"),
    *("serving", "reasons", "grafting_formula", "grafting_ebm", "grafting_accuracy"),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: {' '.join(SPEED)}; also: {' '.join(STUDIES)}")
    sections = parser.parse_args().sections or SPEED
    print("| Case | Secateur | Peer or baseline | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    for section in SPEED + STUDIES if sections == ["all"] else sections:
        for row in import_module(f"benchmarks.{section}").run():
            print("| " + " | ".join(astuple(row)) + " |", flush=True)


if __name__ == "__main__":
    main()
