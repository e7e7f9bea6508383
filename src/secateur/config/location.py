"""Where the Snakefile and its folders are."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# What `secateur init` copies. pyproject.toml puts the same list in the wheel.
CONTENTS = ("Snakefile", "config.yaml", "workflow", "scripts", "envs", "profiles", "examples",
            "data/README.md", "data/phoneme.csv.gz", "data/magic.csv.gz")  # fmt: skip


def workflow_root() -> Path:
    """Inside the package when installed from a wheel, or else the top of the checkout."""
    return PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parents[1]
